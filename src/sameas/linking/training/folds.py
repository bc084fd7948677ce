"""Two ways of holding documents out.

Whatever is counted in training documents fits those documents almost perfectly, so later stages must learn from
documents that were held out of the counts. Held out at random, a document leaves others on its story behind, and the
counts look better than they will on a new story. So each is also held out together with those most like it.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

FOLDS = 5
_MOST_SHARERS = 40


def random_folds(documents: int, random: np.random.Generator) -> np.ndarray:
    return random.permutation(documents) % FOLDS


def topic_folds(entities: list[set[int]], random: np.random.Generator) -> np.ndarray:
    """Join documents that share rare entities, most alike first, and spread the groups evenly over the folds."""
    documents_of = defaultdict(list)
    for document, held in enumerate(entities):
        for entity in held:
            documents_of[entity].append(document)
    weight = {entity: np.log(1 + len(entities) / len(documents)) ** 2 for entity, documents in documents_of.items()}
    length = [np.sqrt(sum(weight[entity] for entity in held)) for held in entities]
    cosines: dict[tuple[int, int], float] = defaultdict(float)
    for entity, documents in documents_of.items():
        for a, b in combinations(documents, 2) if len(documents) <= _MOST_SHARERS else ():
            cosines[a, b] += weight[entity] / (length[a] * length[b])
    group_of = [[document] for document in range(len(entities))]
    for a, b in sorted(cosines, key=lambda pair: (-cosines[pair], pair)):
        if group_of[a] is not group_of[b] and len(group_of[a]) + len(group_of[b]) <= len(entities) / (2 * FOLDS):
            joined = group_of[a] + group_of[b]
            for document in joined:
                group_of[document] = joined
    groups = [group for document, group in enumerate(group_of) if group[0] == document]
    folds, sizes = np.zeros(len(entities), np.int64), np.zeros(FOLDS)
    for number in sorted(random.permutation(len(groups)), key=lambda number: -len(groups[number])):
        folds[groups[number]] = fold = sizes.argmin()
        sizes[fold] += len(groups[number])
    return folds
