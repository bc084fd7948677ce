"""Setting up the pipeline's stages for a KB, a model and the user's options."""

from dataclasses import replace

from sameas.errors import SameasError
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.answers import Answerer
from sameas.linking.calibration.confidence import Calibrator
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.coherence.boosted import boosted, tree_feature_names, type_numbers
from sameas.linking.coherence.scoring import COHERENCES, Scorer, StarModel, local_only, single_link
from sameas.linking.feature_sets import FEATURE_SETS
from sameas.linking.features.table import local_names
from sameas.linking.mentions import MentionFinder
from sameas.linking.mentions.recogniser import Recogniser
from sameas.linking.mentions.rules import Rules
from sameas.linking.mentions.tagger.decoding import Tagger
from sameas.linking.model.memory import MemoryIndex
from sameas.linking.model.weights import Model, built_in, vector, with_meaning
from sameas.linking.pipeline import Pipeline
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel
from sameas.runtime.progress import notes

# However high the NIL threshold, a tentative span must be likelier a mention than not.
_TENTATIVE_THRESHOLD = 0.5


def assemble(
    kb: KnowledgeBase,
    model: Model,
    coherence: str = "attention",
    nil_threshold: float = 0.5,
    alias_source: str | None = None,
    candidates: int = 5,
    mentions: str = "auto",
) -> Pipeline:
    """The options are those of `Linker`."""
    if coherence not in COHERENCES:
        raise SameasError(f"There is no coherence {coherence!r}. Choose one of {', '.join(COHERENCES)}.")
    if not 0 <= nil_threshold <= 1:
        raise SameasError(f"The NIL threshold is a probability, from 0 to 1, and not {nil_threshold}.")
    if candidates < 1:
        raise SameasError(f"List at least 1 candidate, not {candidates}.")
    features, source = FEATURE_SETS[model.feature_set], _source_bit(kb, alias_source)
    if kb.snapshot.meanings and model is built_in():
        model = replace(model, local=with_meaning(model.local))
    # A model that has no weight for derived names, or for meaning, could not rank such candidates.
    derives, uses_meaning = "derived" in model.local, "meaning" in model.local
    retriever = Retriever(
        kb, features, model.memory, model.cue_weights, model.numeric_columns, derives, uses_meaning=uses_meaning
    )
    taught, evidence = retriever.taught, EvidenceReader(retriever.matcher)
    _check_fit(kb, model, taught)
    local_weights = vector(model.local, local_names(model.numeric_columns))
    calibration = model.calibrations.get(coherence, model.calibrations["attention"])
    return Pipeline(
        model=model,
        find_mentions=_mention_finder(kb, model, retriever.rules, mentions),
        retriever=retriever,
        prune=LocalModel(retriever.kb, local_weights, features, taught, source),
        score=_scorer(kb, model, coherence),
        calibrate=Calibrator(kb.snapshot, calibration, evidence, taught.unknown if taught else {}),
        answer=Answerer(kb, nil_threshold, candidates, source),
        tentative_threshold=min(nil_threshold, _TENTATIVE_THRESHOLD),
    )


def _mention_finder(kb: KnowledgeBase, model: Model, rules: Rules, choice: str) -> MentionFinder:
    kind, _, pipeline = str(choice).partition(":")
    if kind == "spacy" and pipeline:
        return Recogniser(pipeline)
    if choice not in ("auto", "rules"):
        raise SameasError(
            f"Mentions cannot be found by {choice!r}. Choose auto, rules, or spaCy with the name of a pipeline, "
            "as in spacy:en_core_web_sm."
        )
    if choice == "rules" or model.tagger is None:
        return rules
    overlay = kb.snapshot.overlay
    has_grown = bool(overlay.parts) and len(rules.kb.names.keys) != model.training.get("kb_names")
    return Tagger(rules, model.tagger, len(overlay.base.names.keys) if has_grown else None)


def _scorer(kb: KnowledgeBase, model: Model, coherence: str) -> Scorer:
    features, columns = FEATURE_SETS[model.feature_set], model.numeric_columns
    attention = StarModel.of(model.attention, features, columns)
    scorers: dict[str, Scorer] = {
        "attention": _boosted(kb, model, attention) if model.trees else attention,
        "star": StarModel.of(model.star, features, columns) if model.star else attention.unfocused(),
        "single-link": single_link,
        "none": local_only,
    }
    scorer = scorers[coherence]
    return lambda shortlist: scorer(shortlist) if len(shortlist.log_p) else local_only(shortlist)


def _boosted(kb: KnowledgeBase, model: Model, attention: StarModel) -> Scorer:
    assert model.trees
    features = tree_feature_names(model.numeric_columns, model.types)
    try:
        trees = model.trees.renumbered(model.tree_features, features)
    except KeyError as unknown:
        raise SameasError(f"The model's trees use {unknown}, which is no feature. Train it again.") from None
    types = type_numbers(kb.snapshot.segment, model.types)
    return lambda shortlist: boosted(shortlist, attention(shortlist), trees, types)


def _source_bit(kb: KnowledgeBase, source: str | None) -> int:
    sources = kb.snapshot.manifest["alias_sources"]
    if source is not None and source not in sources:
        raise SameasError(f"The KB has no alias source {source!r}. Its sources are {', '.join(sources)}.")
    return 0 if source is None else 1 << sources.index(source)


def _check_fit(kb: KnowledgeBase, model: Model, taught: MemoryIndex | None) -> None:
    """Say where the KB lacks what the model was trained with."""
    if taught and taught.missing:
        report = notes.warning if 2 * taught.missing > len(taught.memory.ids) else notes.info
        report(
            f"The KB lacks {taught.missing:,} of the {len(taught.memory.ids):,} entities that the model was "
            "trained on. What it learnt about those is not used."
        )
    facts = kb.snapshot.manifest
    if kb.snapshot.meanings and "meaning" not in model.local:
        notes.info("The model was trained without an encoder, so it ignores the KB's. To use that, train on this KB.")
    lacking = [f"column {name!r}" for name in model.numeric_columns if name not in facts["numeric_columns"]]
    lacking += [part for part in model.training.get("kb_parts", ()) if not facts["counts"].get(part)]
    lacking += ["an encoder"] if "meaning" in model.local and not kb.snapshot.meanings else []
    if lacking:
        notes.warning(
            f"The model was trained on a KB with {', '.join(lacking)}, which this one lacks. It still links, but "
            "less accurately than it claims. Train it on this KB."
        )
