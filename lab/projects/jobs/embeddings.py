"""Downloads a model by its name, from the lab's Hub, and encodes with it."""

from sentence_transformers import SentenceTransformer, util

from lab.projects.models import TEXTS
from lab.projects.support import finish

first, second = SentenceTransformer("lab/bert").encode(TEXTS[:2])
finish(1 - util.cos_sim(first, second))
