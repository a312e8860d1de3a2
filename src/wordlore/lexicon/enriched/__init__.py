"""The enriched recipe: weighted and signed features from WordNet, FrameNet, Roget's Thesaurus and the antonym list."""

from wordlore.lexicon.enriched.recipe import PARTS, EnrichedRecipe
from wordlore.lexicon.enriched.weights import Weights

__all__ = ["PARTS", "EnrichedRecipe", "Weights"]
