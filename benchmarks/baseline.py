"""The start-up that a compiled job cannot avoid: the imports, and one cached kernel."""

import sys

from benchmarks.job import ROOT, Peer

START_UP = Peer("start-up alone", [[sys.executable, ROOT / "benchmarks" / "start_up.py"]])
