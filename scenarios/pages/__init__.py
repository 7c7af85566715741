"""The pages that join several subjects: home, a bug, a scenario and the builds."""
