"""One module for each kind of expectation. Each gathers evidence into claims, and judge.py adds them up."""
