"""Reading and editing the graph in a TFLite file, through LiteRT's own schema."""

import copy
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

# The schema's classes have no annotations.
Operator: TypeAlias = Any
Tensor: TypeAlias = Any
FLOAT32 = schema.TensorType.FLOAT32
INT8 = schema.TensorType.INT8
SIGNATURE_INPUT = "args_0"
_LEFT_OUT = -1


def type_name(tensor: Tensor) -> str:
    return str(flatbuffer_utils.type_to_name(tensor.type)).lower()


def is_quantized(tensor: Tensor) -> bool:
    return tensor.quantization is not None and tensor.quantization.scale is not None


class TfliteGraph:
    """The model's first subgraph, which is the one that LiteRT runs. Tensors go by their index."""

    def __init__(self, content: bytes) -> None:
        self._model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
        self._graph = self._model.subgraphs[0]
        # Older files fill in only the deprecated field, and the quantizer reads only the other.
        for code in self._model.operatorCodes:
            code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)

    @property
    def tensors(self) -> list[Tensor]:
        return list(self._graph.tensors)

    @property
    def operators(self) -> list[Operator]:
        return list(self._graph.operators)

    @property
    def inputs(self) -> list[int]:
        return list(self._graph.inputs)

    @property
    def outputs(self) -> list[int]:
        return list(self._graph.outputs)

    def tensor(self, index: int) -> Tensor:
        return self._graph.tensors[index]

    def name_of(self, index: int) -> str:
        return bytes(self.tensor(index).name or b"").decode(errors="replace")

    def kind_of(self, operator: Operator) -> str:
        """Such as CONV_2D. It is CUSTOM for all that are not built into LiteRT."""
        return str(flatbuffer_utils.opcode_to_name(self._model, operator.opcodeIndex))

    def custom_operators(self) -> list[str]:
        codes = (self._model.operatorCodes[operator.opcodeIndex] for operator in self.operators)
        names = {bytes(code.customCode).decode() for code in codes if code.customCode}
        return sorted(names)

    def float_operators(self) -> list[str]:
        """The kinds of operator that compute in float, so not those that only convert to it."""
        kinds = {
            self.kind_of(operator)
            for operator in self.operators
            if self.tensor(operator.outputs[0]).type == FLOAT32
        }
        return sorted(kinds - {"DEQUANTIZE"})

    def cut_off_at(self, output: int) -> None:
        """Makes this the only output, and drops the operators that it does not need."""
        needed = {output}
        kept = []
        for operator in reversed(self.operators):
            if not needed.isdisjoint(operator.outputs):
                needed.update(operator.inputs)
                kept.append(operator)
        self._graph.operators = kept[::-1]
        self._graph.outputs = [output]

    def set_constant(self, index: int, values: Any) -> None:
        self.tensor(index).buffer = self._add_buffer(values)

    def widen_half_floats(self) -> None:
        """Weights in float16 become float32, which is what the quantizer starts from."""
        for operator in self.operators:
            if self.kind_of(operator) != "DEQUANTIZE":
                continue
            source = self.tensor(operator.inputs[0])
            data = self._model.buffers[source.buffer].data
            if source.type == schema.TensorType.FLOAT16 and data is not None:
                halves = np.frombuffer(bytes(data), "<f2")
                self.set_constant(operator.outputs[0], halves.astype("<f4"))
                self._graph.operators.remove(operator)

    def take_floats(self) -> None:
        """Puts a QUANTIZE before an input of whole numbers."""
        (given,) = self.inputs
        floats = self._add_tensor("float_input", self.tensor(given).shape, FLOAT32)
        self._prepend("QUANTIZE", [floats], given)

    def take_channels_last(self) -> None:
        """Puts a TRANSPOSE before an input that has its channels first."""
        (given,) = self.inputs
        batch, channels, height, width = self.tensor(given).shape
        picture = self._add_tensor("picture", [batch, height, width, channels], FLOAT32)
        self.tensor(picture).type = self.tensor(given).type
        self.tensor(picture).quantization = copy.deepcopy(self.tensor(given).quantization)
        order = self._add_tensor("channels_first", [4], schema.TensorType.INT32)
        self.tensor(order).buffer = self._add_buffer(np.array([0, 3, 1, 2], "<i4"))
        self._prepend("TRANSPOSE", [picture, order], given)

    def give_floats(self) -> None:
        """Puts a DEQUANTIZE after the output."""
        (output,) = self.outputs
        floats = self._add_tensor("float_output", self.tensor(output).shape, FLOAT32)
        self._graph.operators.append(self._operator("DEQUANTIZE", [output], floats))
        self._graph.outputs = [floats]

    def as_bytes(self) -> bytes:
        """Without what no operator uses any more, and with the signature that calibration calls."""
        self._drop_unused_tensors()
        self._drop_unused_buffers()
        signature = schema.SignatureDefT()
        signature.signatureKey = b"serving_default"
        signature.inputs = [schema.TensorMapT(SIGNATURE_INPUT.encode(), self.inputs[0])]
        signature.outputs = [schema.TensorMapT(b"output_0", self.outputs[0])]
        self._model.signatureDefs = [signature]
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self._model))

    def _add_buffer(self, values: Any) -> int:
        self._model.buffers.append(schema.BufferT(data=values.view(np.uint8)))
        return len(self._model.buffers) - 1

    def _add_tensor(self, name: str, shape: Iterable[int], element_type: int) -> int:
        tensor = schema.TensorT(shape=list(shape), type=element_type, name=f"mien/{name}".encode())
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def _operator(self, kind: str, inputs: list[int], output: int) -> Operator:
        number = getattr(schema.BuiltinOperator, kind)
        code = schema.OperatorCodeT(deprecatedBuiltinCode=number, builtinCode=number)
        self._model.operatorCodes.append(code)
        code_index = len(self._model.operatorCodes) - 1
        return schema.OperatorT(opcodeIndex=code_index, inputs=inputs, outputs=[output])

    def _prepend(self, kind: str, inputs: list[int], output: int) -> None:
        self._graph.operators.insert(0, self._operator(kind, inputs, output))
        self._graph.inputs = inputs[:1]

    def _drop_unused_tensors(self) -> None:
        index_lists = [self._graph.inputs, self._graph.outputs]
        for operator in self.operators:
            index_lists += [operator.inputs, operator.outputs, operator.intermediates or []]
        used = sorted({index for indices in index_lists for index in indices} - {_LEFT_OUT})
        new_index = {old: new for new, old in enumerate(used)} | {_LEFT_OUT: _LEFT_OUT}
        self._graph.tensors = [self.tensor(index) for index in used]
        for indices in index_lists:
            indices[:] = [new_index[index] for index in indices]

    def _drop_unused_buffers(self) -> None:
        self._model.metadata = None
        self._model.metadataBuffer = None
        used = {tensor.buffer for graph in self._model.subgraphs for tensor in graph.tensors}
        for index, buffer in enumerate(self._model.buffers):
            if index not in used:
                buffer.data = None
