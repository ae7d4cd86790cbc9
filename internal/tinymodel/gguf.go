package tinymodel

import (
	"bytes"
	"encoding/binary"
)

const (
	ggufVersion = 3
	alignment   = 32
)

// GGUF's codes for the type of a setting.
const (
	typeUint32 uint32 = iota + 4
	typeInt32
	typeFloat32
	typeBool
	typeString
	typeArray
)

type setting struct {
	key   string
	value any
}

type tensor struct {
	name string
	dims []uint64  // columns first
	data []float32 // row by row
}

func matrix(name string, rows, columns int) tensor {
	return tensor{name, []uint64{uint64(columns), uint64(rows)}, make([]float32, rows*columns)}
}

func (t tensor) set(row, column int, v float64) { t.data[row*int(t.dims[0])+column] = float32(v) }

func encode(settings []setting, tensors []tensor) []byte {
	var head, data encoder
	head.WriteString("GGUF")
	head.put(uint32(ggufVersion), uint64(len(tensors)), uint64(len(settings)))
	for _, s := range settings {
		head.put(s.key)
		head.putTyped(s.value)
	}
	for _, t := range tensors {
		const float32Tensor = uint32(0)
		head.put(t.name+".weight", uint32(len(t.dims)), t.dims, float32Tensor, uint64(data.Len()))
		data.put(t.data)
		data.align()
	}
	head.align()
	return append(head.Bytes(), data.Bytes()...)
}

type encoder struct{ bytes.Buffer }

func (e *encoder) put(values ...any) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			e.put(uint64(len(s)), []byte(s))
		} else if err := binary.Write(e, binary.LittleEndian, v); err != nil {
			panic(err) // a type of no fixed size, which is a mistake in this package
		}
	}
}

func (e *encoder) putTyped(value any) {
	switch v := value.(type) {
	case uint32:
		e.put(typeUint32, v)
	case float32:
		e.put(typeFloat32, v)
	case bool:
		e.put(typeBool, v)
	case []int32:
		e.put(typeArray, typeInt32, uint64(len(v)), v)
	case []float32:
		e.put(typeArray, typeFloat32, uint64(len(v)), v)
	case []string:
		e.put(typeArray, typeString, uint64(len(v)))
		for _, s := range v {
			e.put(s)
		}
	default:
		e.put(typeString, v.(string))
	}
}

func (e *encoder) align() { e.Write(make([]byte, -e.Len()&(alignment-1))) }
