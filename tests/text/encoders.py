"""A sentence encoder with no weights: each word shares a dimension with its synonym, and other words have none."""

import json

import onnx
from onnx import TensorProto, helper

SYNONYMS = [
    *(("kidney", "renal"), ("heart", "cardiac"), ("liver", "hepatic"), ("lung", "pulmonary"), ("skin", "dermal")),
    *(("failure", "insufficiency"), ("stone", "calculus"), ("tumour", "neoplasm"), ("rash", "exanthem")),
    ("quicksilver", "hydrargyrum"),
]


def write_encoder(folder, pooled=False):
    """With `pooled`, the model also gives a vector for the whole text: that of its first word."""
    folder.mkdir(exist_ok=True)
    words = [word for pair in SYNONYMS for word in pair] + ["[UNK]"]
    vocabulary = {"type": "WordLevel", "vocab": {word: id for id, word in enumerate(words)}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": vocabulary}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    constants = [
        helper.make_tensor("zero", TensorProto.INT64, [], [0]),
        helper.make_tensor("two", TensorProto.INT64, [], [2]),
        helper.make_tensor("depth", TensorProto.INT64, [], [len(SYNONYMS)]),
        helper.make_tensor("off_on", TensorProto.FLOAT, [2], [0, 1]),
    ]
    nodes = [
        helper.make_node("Div", ["input_ids", "two"], ["dimension"]),
        helper.make_node("OneHot", ["dimension", "depth", "off_on"], ["last_hidden_state"]),
        helper.make_node("Gather", ["last_hidden_state", "zero"], ["sentence_embedding"], axis=1),
    ]
    names = ["last_hidden_state", "sentence_embedding"][: 1 + pooled]
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    graph = helper.make_graph(nodes, "synonyms", inputs, outputs, constants)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "model.onnx"
    )
    return folder
