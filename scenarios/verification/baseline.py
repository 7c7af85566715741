"""Released names, which have moved."""

from scenarios.verification.kinds.baseline import judge_baseline
from scenarios.verification.masking import MASK_SECONDS, Masker

__all__ = ["MASK_SECONDS", "Masker", "judge_baseline"]
