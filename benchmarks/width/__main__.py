"""Every public function: ``python -m benchmarks.width [table ...] [function ...]``.

The tables are methods, growth, problems, peers and estimators.
"""

import sys

from . import estimators, growth, methods, peers, problems

TABLES = {m.__name__.rpartition(".")[2]: m for m in (methods, growth, problems, peers, estimators)}

if __name__ == "__main__":
    tables = [word for word in sys.argv[1:] if word in TABLES]
    for table in tables or TABLES:
        TABLES[table].main([word for word in sys.argv[1:] if word not in TABLES])
