"""Plots of vectors, losses, explanations, scores and contrasts. Each function returns a Matplotlib `Figure`."""

from wordlore.errors import import_optional

import_optional("matplotlib", "plot")

from wordlore.plot.charts import explanation_bars, loss_curve, score_chart  # noqa: E402
from wordlore.plot.contrasts import contrast_chart  # noqa: E402
from wordlore.plot.figures import save  # noqa: E402
from wordlore.plot.maps import word_map  # noqa: E402

__all__ = ["contrast_chart", "explanation_bars", "loss_curve", "save", "score_chart", "word_map"]
