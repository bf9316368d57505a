"""index.html: the machines, the rankings, the failures, the figures and every case."""
