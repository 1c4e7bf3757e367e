package emit

// A Target is the GPU to generate for.
type Target struct {
	SharedPerBlock, SharedPerSM int // in bytes
	ThreadsPerSM                int
	Tuning
}

// Tuning is the numbers that are chosen by measuring.
type Tuning struct {
	Threads      int // in a block that looks back
	PlainThreads int // in one that doesn't
	RunBytes     int // the most that a thread holds of its lanes' elements
	MaxLanes     int // in a thread, up to 64
	ScatterLanes int // in a thread that goes to memory lane by lane: few, so that its neighbours are near
	Registers    int // that a thread needs beside its elements and carries
	BackOff      int // ns between looks at a tile that is pending
}

// Tuned is what BenchmarkTuning, in package launch, favours on an H100.
var Tuned = Tuning{
	Threads:      256,
	PlainThreads: 256,
	RunBytes:     112,
	MaxLanes:     64,
	ScatterLanes: 8,
	Registers:    20,
	BackOff:      100,
}

// H100 is the target for where there is no GPU to ask.
var H100 = Target{SharedPerBlock: 227 << 10, SharedPerSM: 228 << 10, ThreadsPerSM: 2048, Tuning: Tuned}

const (
	registersPerSM = 64 << 10
	reservedShared = 1 << 10 // by the system, in each block
	blocksPerSM    = 16      // the fewest that any supported GPU allows
	unrollBudget   = 4096    // operations in all of a thread's lanes, for the sake of compile time
)

// A demand is what a kernel asks of each lane.
type demand struct {
	loaded     int // bytes of columns
	stored     int // bytes of the widest store that needs room for every lane
	drained    int // bytes of the widest store that makes do with less
	operations int
	foldWords  int  // of the widest operator
	scattered  bool // it loads or stores lane by lane
	looksBack  bool
}

// A shape is how a kernel's lanes are spread over the GPU.
type shape struct {
	threads, lanes int
	staging        int // bytes for a warp
	blocksPerSM    int
	backOff        int
}

func (t Target) shape(d demand, tile int) shape {
	s := shape{threads: t.PlainThreads, lanes: t.MaxLanes, backOff: t.BackOff}
	if d.looksBack {
		s.threads = t.Threads
	}
	width := max(d.loaded, d.stored)
	if width == 0 {
		s.lanes = min(s.lanes, 32) // nothing is in flight, so a wider mask buys nothing
	}
	if d.scattered {
		s.lanes = t.ScatterLanes
	}
	s.lanes = min(s.lanes, t.RunBytes/max(1, width), unrollBudget/max(1, d.operations))
	if tile > 0 {
		s.threads = min(s.threads, max(32, tile/8/32*32))
		s.lanes = min(s.lanes, tile/s.threads)
	}
	s.lanes = max(4, s.lanes/4*4) // so that a run is whole words
	s.staging = 32 * max(s.lanes*width, s.lanes/4*d.drained)

	shared := func() int { return s.threads/32*s.staging + reservedShared + 512 }
	for s.threads > 32 && 2*shared() > t.SharedPerSM {
		s.threads = max(32, s.threads/64*32)
	}
	registers := s.lanes*width/4 + 4*d.foldWords + t.Registers
	s.blocksPerSM = max(1, min(blocksPerSM, t.ThreadsPerSM/s.threads, t.SharedPerSM/shared(), registersPerSM/(s.threads*registers)))
	return s
}

// staticShared bounds the bytes that a block takes beside its staging areas.
func (s shape) staticShared(carryWords int) int {
	return (s.threads/32+1)*4*carryWords + maxTables*256 + 16
}

func (e *emitter) demand() demand {
	d := demand{loaded: e.columnBytes, operations: e.operations, scattered: e.rolled || e.gathers, looksBack: len(e.levels) > 0}
	for _, s := range e.stores {
		switch s.method {
		case asRun, packed:
			d.stored = max(d.stored, s.Size)
		case drained:
			d.drained = max(d.drained, s.Size)
		case scattered:
			d.scattered = true
		}
	}
	for _, op := range e.allOperators {
		d.foldWords = max(d.foldWords, operatorWords(op))
	}
	return d
}
