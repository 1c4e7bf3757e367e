package algorithms

// Tuning is the numbers that are chosen by measuring.
type Tuning struct {
	RadixLanes  int // keys of up to 4 bytes in a thread; fewer of wider ones, or with positions
	RadixBlocks int // that should fit on an SM
	Spans       int // the most rows of digit counts that are scanned

	MergeLanes int // the most elements in a thread
	MergeBytes int // and the most bytes of them

	FoldLanes int // values in a thread: a multiple of 4

	TallyLanes  int // integers in a thread
	TallyBlocks int // the most copies of a histogram's bins

	FewRows int // of a pass's table, that are ordered by counting and not by a sort
}

// Tuned is what BenchmarkTuning favours on an H100.
var Tuned = Tuning{
	RadixLanes: 24, RadixBlocks: 3, Spans: 4096,
	MergeLanes: 15, MergeBytes: 96,
	FoldLanes:  8,
	TallyLanes: 16, TallyBlocks: 1024,
	FewRows: 4096,
}

// WithTile returns t, or for a tile above 0 a tuning whose tiles are about that
// small, so that a test's inputs cross their edges.
func (t Tuning) WithTile(tile int) Tuning {
	if tile > 0 {
		lanes := ceilDiv(tile, threads)
		t.RadixLanes, t.MergeLanes, t.TallyLanes = min(t.RadixLanes, lanes), min(t.MergeLanes, lanes), min(t.TallyLanes, lanes)
		t.Spans, t.FoldLanes, t.TallyBlocks, t.FewRows = 3, 4, 3, 64
	}
	return t
}

// threads is the size of a block, unless its elements are too wide for so many.
const threads = 256

// A shape is how a unit's elements are spread over the GPU.
type shape struct {
	threads, lanes int
	blocks         int // that should fit on an SM
}

func (s shape) tile() int { return s.threads * s.lanes }

// simple is the shape of kernels that have no tile to speak of.
var simple = shape{threads, 1, 1}

func (t Tuning) radix(key number, positions bool) shape {
	lanes := t.RadixLanes
	if key.size > 4 || positions {
		lanes = ceilDiv(2*lanes, 3)
	}
	return shape{threads, lanes, t.RadixBlocks}
}

// merge keeps a tile within the 48 KiB of shared memory that any block may declare.
func (t Tuning) merge(size int) shape {
	const stageBytes = 40 << 10
	s := shape{threads, max(1, min(t.MergeLanes, t.MergeBytes/max(size, 1))), 2}
	s.lanes -= 1 - s.lanes%2 // an odd number keeps threads in different banks
	for s.tile()*size > stageBytes {
		s.threads /= 2
	}
	return s
}
