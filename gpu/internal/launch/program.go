package launch

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/gpu/internal/algorithms"
	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/gpu/internal/emit"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A program is a kernel's CUDA, which its first Start compiles and loads.
type program struct {
	device  *Device
	kernel  *kernel.Kernel
	options emit.Options
	code    *emit.Code
	readout func() *algorithms.Readout // of its table, if it has one

	mu     sync.Mutex
	loaded *driver.Kernel
}

type programKey struct {
	kernel  string
	options emit.Options
}

func programFor(d *Device, k *kernel.Kernel, options emit.Options) (*program, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	key := programKey{k.Key(), options}
	if p := d.programs.Get(key); p != nil {
		return p, nil
	}
	code, err := emit.Generate(k, d.target, options)
	if err != nil {
		return nil, err
	}
	readout := sync.OnceValue(func() *algorithms.Readout {
		return algorithms.NewReadout(d, k.Table, code.Table, algorithms.Tuned.WithTile(options.Tile))
	})
	return d.programs.Add(key, &program{device: d, kernel: k, options: options, code: code, readout: readout}), nil
}

// with returns p's kernel with other options.
func (p *program) with(change func(*emit.Options)) (*program, error) {
	options := p.options
	change(&options)
	return programFor(p.device, p.kernel, options)
}

func (p *program) Source() string { return p.code.Source }

func (p *program) Tile() int { return p.code.Tile }

func (p *program) Start(args []distribute.Arg) (distribute.Execution, error) {
	if len(args) != len(p.kernel.Params) {
		return nil, fmt.Errorf("gpu: %d arguments for a kernel of %d", len(args), len(p.kernel.Params))
	}
	for i, align := range p.code.Align {
		if align != 0 && args[i].Bits%align != 0 { // which Go's own types never are
			tolerant, err := p.with(func(o *emit.Options) { o.Unaligned = true })
			if err != nil {
				return nil, err
			}
			return tolerant.Start(args)
		}
	}
	if err := p.load(); err != nil {
		return nil, err
	}
	w, err := takeWorkspace(p.device)
	if err != nil {
		return nil, err
	}
	return newExecution(p, args, w), nil
}

// load sets p.loaded. A failure isn't remembered, since memory may be short only for now.
func (p *program) load() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	d := p.device
	if err := d.Err(); err != nil || p.loaded != nil {
		return err
	}
	name := d.images.name(d.compiler.String(), p.code.Source)
	if image, ok := d.images.read(name); ok && p.loadImage(image) == nil {
		return nil
	}
	image, err := d.compiler.Compile(p.code.Source)
	if err != nil {
		return fmt.Errorf("gpu: compiling %q: %w", p.kernel.Title, err)
	}
	d.images.write(name, image)
	return p.loadImage(image)
}

func (p *program) loadImage(image []byte) error {
	d := p.device
	return d.do(func(t driver.Thread) error {
		k, err := t.Load(image, emit.Entry, p.code.Threads, p.code.Shared)
		if err != nil {
			return fmt.Errorf("gpu: loading %q: %w", p.kernel.Title, err)
		}
		p.loaded = &k
		d.modules.Store(k, nil)
		// Plans and executions may hold p after the cache has dropped it.
		runtime.AddCleanup(p, func(k driver.Kernel) { go unload(d, k) }, k)
		return nil
	})
}

// execute runs blocks of p, which is loaded, with these words of arguments.
func (p *program) execute(t driver.Thread, blocks int, words []uint64) error {
	if len(words) > emit.MaxParameterWords {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))
		s, err := p.device.memory.get(t, len(bytes))
		if err != nil {
			return allocError(len(bytes), err)
		}
		defer p.device.memory.put(s)
		if err := t.Upload(s.addr, bytes); err != nil {
			return fmt.Errorf("gpu: the arguments of %q: %w", p.kernel.Title, err)
		}
		words = []uint64{uint64(s.addr)}
	}
	if err := t.Run(*p.loaded, blocks, words); err != nil {
		return fmt.Errorf("gpu: running %q: %w", p.kernel.Title, err)
	}
	return nil
}

func unload(d *Device, k driver.Kernel) {
	// It fails only on a device that is closed or lost, and the module with it.
	_ = d.do(func(t driver.Thread) error {
		d.modules.Delete(k)
		return t.Unload(k)
	})
}
