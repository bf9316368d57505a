# Run during the build. Links ARCHIVE, and what it needs of LIBRARIES, into the object OUTPUT, and
# appends SUFFIX to every symbol that this defines except the registry's entry.
#
# Two outside units may well use the same C++ names: a copied adapter, or two revisions of one
# allocator. The linker would keep one inline function of each name, in silence, and a backend would
# then be timed with another's code.
cmake_minimum_required(VERSION 3.25)

execute_process(
  COMMAND ${LINKER} -r --force-group-allocation -o ${OUTPUT}.whole
    --whole-archive ${ARCHIVE} --no-whole-archive --start-group ${LIBRARIES} --end-group
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NM} --defined-only --extern-only --format=posix ${OUTPUT}.whole
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)

string(REGEX REPLACE "_ZN9gpumalloc9generated[0-9]+add_allocator_[^\n]*\n" "" symbols "${symbols}")
string(REGEX REPLACE "([^ \n]+) [^\n]*\n" "\\1 \\1${SUFFIX}\n" renames "${symbols}")
file(WRITE ${OUTPUT}.renames "${renames}")
execute_process(COMMAND ${OBJCOPY} --redefine-syms=${OUTPUT}.renames ${OUTPUT}.whole ${OUTPUT}
  COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE ${OUTPUT}.whole ${OUTPUT}.renames)
