"""Loads the PP-OCR networks that RapidOCR's wheel holds, and rewrites them to run in a fraction of the time.

Rewriting takes a few hundredths of a second, so each process does it in memory, and nothing is kept on disk.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import GraphProto, NodeProto, helper, numpy_helper

DETECTOR, RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"

WEIGHT_RANGE = 63
"""Weights keep seven bits: with eight, sums overflow on x86 processors without VNNI."""

_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
_MIXER = ("Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add")
"""Two 1 by 1 convolutions with a GELU between them, in which the networks spend three quarters of their time."""
_OUTPUT_LAYER = ("MatMul", "Add", "Softmax")


@cache
def session(name: str) -> onnxruntime.InferenceSession:
    """One of the networks, on one thread, since there is a worker for each core."""
    package = find_spec("rapidocr")  # not imported, which takes half a second
    assert package and package.origin
    model = onnx.load(Path(package.origin).parent / "models" / name)
    _rewrite(model.graph)
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # no two inputs have the same size
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def run(name: str, pixels: np.ndarray) -> np.ndarray:
    """A network's output for one picture in BGR."""
    levels = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
    levels /= 127.5
    levels -= 1
    return session(name).run(None, {"x": levels})[0][0]


def _rewrite(graph: GraphProto) -> None:
    """Multiplies in 8-bit integers where most of the work is, and lets the recogniser take lines of any height."""
    weights = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    nodes, rewritten = _without_identities(graph), list[NodeProto]()
    while nodes:
        kinds = tuple(node.op_type for node in nodes[: len(_MIXER)])
        if kinds == _MIXER:
            rewritten += _mixer(nodes[: len(_MIXER)], weights)
            del nodes[: len(_MIXER)]
        elif kinds == _OUTPUT_LAYER:
            rewritten.append(_integer_product(nodes[0].input[0], nodes[1].output[0], nodes[:2], weights))
            del nodes[:2]
        elif kinds[0] == "AveragePool":
            rewritten += _pooling(nodes.pop(0))
        else:
            rewritten.append(nodes.pop(0))
    used = {name for node in rewritten for name in node.input}
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(rewritten)
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items() if name in used)
    graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"


def _without_identities(graph: GraphProto) -> list[NodeProto]:
    sources: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Identity":
            sources[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    graph.output[0].name = sources.get(graph.output[0].name, graph.output[0].name)
    return nodes


def _mixer(nodes: Sequence[NodeProto], weights: dict[str, np.ndarray]) -> Iterator[NodeProto]:
    """With the channels last, a 1 by 1 convolution is a matrix product, for which there are fast integer kernels."""
    result = nodes[-1].output[0]
    turned, widened, activated, narrowed = (f"{result}/{step}" for step in range(4))
    yield helper.make_node("Transpose", [nodes[0].input[0]], [turned], perm=[0, 2, 3, 1])
    yield _integer_product(turned, widened, nodes[:2], weights)
    yield helper.make_node("FastGelu", [widened], [activated], domain=_RUNTIME)
    yield _integer_product(activated, narrowed, nodes[-2:], weights)
    yield helper.make_node("Transpose", [narrowed], [result], perm=[0, 3, 1, 2])


def _integer_product(source: str, result: str, layer: Sequence[NodeProto], weights: dict[str, np.ndarray]) -> NodeProto:
    """Stands for a product and the addition of its bias. Inputs are scaled as they come, so nothing is calibrated."""
    matrix, bias = (weights[node.input[1]] for node in layer)
    matrix = matrix.squeeze((2, 3)).T if layer[0].op_type == "Conv" else matrix
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_RANGE
    names = [f"{result}/{part}" for part in ("matrix", "scales", "bias")]
    weights.update(zip(names, (np.round(matrix / scales).astype(np.int8), scales, bias.ravel()), strict=True))
    return helper.make_node("DynamicQuantizeMatMul", [source, *names[:2], "", names[2]], [result], domain=_RUNTIME)


def _pooling(node: NodeProto) -> Iterator[NodeProto]:
    """Averages however many rows there are, in place of the three that a line of 48 pixels leaves."""
    row = f"{node.output[0]}/row"
    yield helper.make_node("ReduceMean", node.input, [row], axes=[2])
    yield helper.make_node("AveragePool", [row], node.output, kernel_shape=[1, 2], strides=[1, 2])
