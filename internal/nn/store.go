package nn

import (
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
)

// Tensors are the contents of a safetensors file, by name.
type Tensors map[string]safetensors.TensorView

// ReadTensors parses a safetensors file. The result shares the file's memory.
func ReadTensors(file []byte) (Tensors, error) {
	parsed, err := safetensors.Deserialize(file)
	if err != nil {
		return nil, err
	}
	tensors := Tensors{}
	for _, named := range parsed.Tensors() {
		tensors[named.Name] = named.TensorView
	}
	return tensors, nil
}

// Bytes returns the tensors as a safetensors file.
func (ts Tensors) Bytes() ([]byte, error) { return safetensors.Serialize(ts, nil) }

// Write writes that file without holding it in memory.
func (ts Tensors) Write(w io.Writer) error { return safetensors.SerializeToWriter(ts, nil, w) }

// recast views a slice's memory as another type, which spares a copy at start-up.
// Safetensors is little-endian, like every processor that the product is built for.
func recast[To, From any](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}

func (ts Tensors) put(name string, kind safetensors.DType, rows int, data []byte) {
	shape := []uint64{uint64(rows), uint64(len(data)/rows) / kind.Size()}
	ts[name], _ = safetensors.NewTensorView(kind, shape, data) // the shape comes from the data
}

// SetFloats stores numbers in the given number of rows.
func (ts Tensors) SetFloats(name string, rows int, data []float32) {
	ts.put(name, safetensors.F32, rows, recast[byte](data))
}

func (ts Tensors) get(name string, kind safetensors.DType, count int) ([]byte, error) {
	tensor, ok := ts[name]
	if !ok {
		return nil, fmt.Errorf("tensor %s is missing", name)
	}
	if tensor.DType() != kind || len(tensor.Data()) != count*int(kind.Size()) {
		return nil, fmt.Errorf("tensor %s is %v %v, not %d of %v", name, tensor.DType(), tensor.Shape(), count, kind)
	}
	return tensor.Data(), nil
}

// Floats returns a copy of a tensor that must hold count finite numbers.
func (ts Tensors) Floats(name string, count int) ([]float32, error) {
	raw, err := ts.get(name, safetensors.F32, count)
	if err != nil {
		return nil, err
	}
	data := make([]float32, count)
	copy(recast[byte](data), raw)
	if slices.ContainsFunc(data, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }) {
		return nil, fmt.Errorf("tensor %s holds a number that is not finite", name)
	}
	return data, nil
}

// SetInt8s stores small integers in the given number of rows.
func (ts Tensors) SetInt8s(name string, rows int, data []int8) {
	ts.put(name, safetensors.I8, rows, recast[byte](data))
}

// Int8s returns a tensor that must hold count small integers, without a copy.
func (ts Tensors) Int8s(name string, count int) ([]int8, error) {
	raw, err := ts.get(name, safetensors.I8, count)
	return recast[int8](raw), err
}

const scaleSuffix = ".scale"

// Save returns the parameters, with the large ones as bytes.
func (ps *Params) Save() Tensors { return ps.save(func(p *Param) bool { return p.limit > 0 }) }

func (ps *Params) save(asBytes func(*Param) bool) Tensors {
	ts := Tensors{}
	for _, p := range ps.list {
		if !asBytes(p) {
			ts.SetFloats(p.name, p.rows, p.data)
			continue
		}
		bytes, scales := p.quantised()
		ts.put(p.name, safetensors.I8, p.rows, recast[byte](bytes))
		ts.SetFloats(p.name+scaleSuffix, 1, scales)
	}
	return ts
}

// Load takes every parameter from the tensors.
func (ps *Params) Load(ts Tensors) error {
	for _, p := range ps.list {
		if err := p.load(ts); err != nil {
			return err
		}
	}
	ps.prepare()
	return nil
}

func (p *Param) load(ts Tensors) (err error) {
	if _, quantised := ts[p.name+scaleSuffix]; !quantised || p.limit == 0 {
		p.data, err = ts.Floats(p.name, p.rows*p.cols)
		return err
	}
	raw, err := ts.get(p.name, safetensors.I8, p.rows*p.cols)
	if err != nil {
		return err
	}
	p.data, p.bytes = nil, recast[int8](raw)
	p.scales, err = ts.Floats(p.name+scaleSuffix, p.rows)
	return err
}
