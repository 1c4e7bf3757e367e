package emit

// A Target is the GPU to generate for.
type Target struct {
	SharedPerBlock, SharedPerSM, L2 int // in bytes
	SMs, ThreadsPerSM               int
	Tuning
}

// Tuning is the numbers that are chosen by measuring. Large tiles win, since
// there are fewer to look back over, so long as an SM holds enough of them that
// one can work while others wait.
type Tuning struct {
	Threads         int // the most in a block
	Blocks          int // the fewest that should fit on an SM
	MaxLanes        int // in a thread, up to 64
	RunBytes        int // of a thread's elements: an odd number of vectors keeps packing clear of bank conflicts
	WideLanes       int // in a thread, where so many overflow RunBytes
	WideBytes       int // of a thread's elements even then
	ScatterLanes    int // in a thread that goes to memory lane by lane: few, so that its neighbours are near
	RowLanes        int // in a thread, where so many divide a row
	RowThreads      int // in a block of rows, unless one row needs more
	PieceTiles      int // the copies that a block writes, as a multiple of its tile
	Registers       int // that a thread needs beside its elements and folds
	StripeThreads   int // in a block that has stripes, whose warps end at different times
	StripeLanes     int // in a thread, where all go to stripes
	StripeRegisters int // that a stripe needs beside its loops
	ExchangeBytes   int // for a thread's lanes
	TeamCost        int // of a walk that a warp makes together, in steps of one that a thread makes
	WindowBytes     int // of a thread's windows, which it holds in registers
	TableThreads    int // on an SM, for a table
	TableBlocks     int // that they make, unless their warps never meet
	TableBytes      int // of a thread's elements, beside a table
	TableLanes      int // in a thread, where each has its own copy of the code that searches
	TableSlots      int // the most keys' worth of a block's table
	BucketBytes     int // of the tags there that are compared at once
	FewNumbers      int // the keys of a table that folds in order
	TableNumbers    int // and the most, at which an SM holds fewer warps
	BackOff         int // ns between looks at a tile that is pending
	Prefetch        int // how far ahead, in hundredths of the L2 cache
}

// Tuned is what BenchmarkTuning, in package launch, favours on an H100.
// The numbers for stripes and walks come from the rows in bench/groups.go, on an H200.
var Tuned = Tuning{
	Threads:         512,
	Blocks:          3,
	MaxLanes:        64,
	RunBytes:        112,
	WideLanes:       28,
	WideBytes:       240,
	ScatterLanes:    8,
	RowLanes:        32,
	RowThreads:      256,
	PieceTiles:      16,
	Registers:       12,
	StripeThreads:   128,
	StripeLanes:     4,
	StripeRegisters: 28,
	ExchangeBytes:   128,
	TeamCost:        2,
	WindowBytes:     128,
	TableThreads:    1024,
	TableBlocks:     4,
	TableBytes:      96,
	TableLanes:      8,
	TableSlots:      4096,
	BucketBytes:     16,
	FewNumbers:      64,
	TableNumbers:    1024,
	BackOff:         100,
	Prefetch:        9,
}

// The trips in a step of a walk, and of one that only searches, which has less to do on each.
const (
	walkTrips   = 8
	searchTrips = 16
)

// H100 is the target for where there is no GPU to ask.
var H100 = Target{SharedPerBlock: 227 << 10, SharedPerSM: 228 << 10, L2: 50 << 20, SMs: 132, ThreadsPerSM: 2048, Tuning: Tuned}

const (
	registersPerSM = 64 << 10
	otherShared    = 2 << 10 // in a typical block, beside its staging areas
	blocksPerSM    = 16      // the fewest that any supported GPU allows
	unrollBudget   = 4096    // operations in all of a thread's lanes, for the sake of compile time
)

// A demand is what a kernel asks of each lane.
type demand struct {
	loaded     int // bytes of columns
	stored     int // bytes of the widest store that needs room for every lane
	drained    int // bytes of the widest store that makes do with less
	operations int
	rows       []*rowFold
	windows    []*window
	table      *table
	foldWords  int  // of the widest operator
	scattered  bool // it loads or stores lane by lane
	looksBack  bool
	loopWords  int
	exchanges  []*exchange
	workload
}

// temporaries guesses the registers that so many operations need, lest they spill.
func temporaries(operations int) int { return min(max(0, operations-48)/4, 64) }

// A shape is how a kernel's lanes are spread over the GPU.
type shape struct {
	threads, lanes int
	tile           int // the lanes of a block: all that its threads hold, or as many as make whole rows
	staging        int // bytes for a warp
	exchange       int // bytes for a thread
	blocksPerSM    int
	ahead          int // lanes between a prefetch and its use
	backOff        int
	teamCost       int
	bucketBytes    int
	cacheSlots     int // in a block's table
	numbers        int // the keys that each warp has a fold for
}

func (t Target) shape(d demand, tile int) shape {
	width := max(d.loaded, d.stored)
	if d.loaded == 0 {
		width = max(width, d.drained) // with no input in flight, shared memory is free
	}
	s := shape{threads: t.Threads, lanes: t.lanes(d, width), backOff: t.BackOff, teamCost: t.TeamCost, bucketBytes: t.BucketBytes}
	switch {
	case d.table != nil && d.table.spans:
		s.threads = t.TableThreads
	case d.table != nil:
		s.threads = t.TableThreads / t.TableBlocks
	case d.hasStripes():
		s.threads = t.StripeThreads
	}
	if tile > 0 {
		s.threads = min(s.threads, max(32, tile/8/32*32))
		s.lanes = min(s.lanes, tile/s.threads)
	}
	s.lanes = max(4, s.lanes/4*4) // so that a run is whole words
	if len(d.rows) > 0 {
		s.threads, s.lanes = min(s.threads, t.RowThreads), t.rowLanes(s.lanes, d.rows[0].Width)
	}
	s.staging = 32 * max(s.lanes*width, min(s.lanes/4*d.drained, 128))
	if s.exchange = 4 * exchangeWords(d.exchanges, s.lanes); d.sparseStripes {
		s.staging = max(s.staging, 32*min(2*s.lanes, 64))
	}
	if d.looksBack && d.loaded > 0 { // tiles that never wait keep the bus busy by themselves
		s.ahead = t.L2 / 100 * t.Prefetch / d.loaded
	}

	registers := s.lanes*(width+d.windowBytes())/4 + temporaries(d.operations) + t.Registers
	if d.hasStripes() || d.loopWords > 0 {
		registers = max(registers, max(d.loopWords, temporaries(d.stripedOperations))+t.StripeRegisters)
	}
	registers = (registers + 2*d.foldWords + 7) / 8 * 8
	if d.table != nil {
		return t.withTable(s, d, registers, tile > 0)
	}
	fit := func() int {
		shared := s.tableOffset(d.rows, d.windows) + otherShared
		return min(blocksPerSM, t.ThreadsPerSM/s.threads, t.SharedPerSM/shared, registersPerSM/(s.threads*registers))
	}
	halo := 0 // lanes that a block reads past its own, and that would outweigh those of a small one
	for _, w := range d.windows {
		halo = max(halo, w.Width)
	}
	for s.threads > 128 && fit() < t.Blocks && (fit() == 0 || (s.threads-128)*s.lanes >= 2*halo) {
		s.threads -= 128 // a warp for each of an SM's schedulers
	}
	if s.tile = s.threads * s.lanes; len(d.rows) > 0 {
		s.tile = wholeRows(s.tile, d.rows[0].Width)
		s.threads = (s.tile + 32*s.lanes - 1) / (32 * s.lanes) * 32
	}
	s.blocksPerSM = max(1, fit())
	return s
}

// withTable gives a table all the shared memory that s leaves. Few blocks, each of which
// takes many tiles, leave the most. A tiny table has a test's keys overflow it.
func (t Target) withTable(s shape, d demand, registers int, tiny bool) shape {
	const leastSlots, tableRegisters = 32, 24
	table := d.table
	s.staging = max(s.staging, (4*33*s.lanes*table.planes(len(table.queued))+15)/16*16)
	if table.spans && d.loaded > 0 {
		s.ahead = 32 * s.lanes
	}
	s.cacheSlots, s.blocksPerSM = t.TableSlots, min(t.TableBlocks, t.TableThreads/s.threads)
	if tiny {
		s.cacheSlots = leastSlots
	}
	if table.inOrder && table.roomy {
		s.numbers = t.TableNumbers
	} else if table.inOrder {
		s.numbers, s.cacheSlots = t.FewNumbers, min(s.cacheSlots, 8*t.FewNumbers)
	}
	for {
		s.tile = s.threads * s.lanes
		room := min(t.SharedPerBlock, t.SharedPerSM/s.blocksPerSM) - otherShared
		tiles, cache, folds := s.tableOffset(nil, d.windows), s.cacheSlots*table.slotBytes(), s.threads/32*s.numbers*table.monoidBytes()
		crowded := s.threads*s.blocksPerSM*(registers+tableRegisters) > registersPerSM
		switch {
		case !crowded && tiles+s.tableBytes(table) <= room:
			return s
		case !crowded && (folds > 0 || cache > tiles/2) && s.cacheSlots > max(2*s.numbers, t.TableSlots/8):
			s.cacheSlots /= 2
		case s.threads > 256:
			s.threads -= 128
		case s.blocksPerSM > 1:
			s.blocksPerSM--
		case s.numbers > 1 && folds > tiles:
			s.numbers /= 2
		case s.cacheSlots > leastSlots && cache > tiles:
			s.cacheSlots /= 2
		case s.threads > 32:
			s.threads = s.threads / 64 * 32
		default:
			return s
		}
	}
}

// rowLanes returns a number near lanes that divides width, if there is one.
// No thread then has lanes of two rows.
func (t Tuning) rowLanes(lanes, width int) int {
	most := lanes
	if lanes == t.WideLanes {
		most = t.RowLanes
	}
	for n := most; 2*n >= lanes && n >= 4; n -= 4 {
		if width%n == 0 {
			return n
		}
	}
	return lanes
}

// wholeRows returns the lanes of as many rows as fit in a tile, or of one. It
// gives up a few if that makes every tile start on a vector.
func wholeRows(tile, width int) int {
	rows := max(1, tile/width)
	for _, align := range []int{16, 4} {
		for n := rows; 4*n >= 3*rows; n-- {
			if n*width%align == 0 {
				return n * width
			}
		}
	}
	return rows * width
}

func (s shape) dynamicShared(rows []*rowFold) int {
	size := s.threads/32*s.staging + s.threads*s.exchange
	for _, r := range rows {
		size += s.rowBytes(r)
	}
	return size
}

// tableOffset is the shared memory that comes before a table.
func (s shape) tableOffset(rows []*rowFold, windows []*window) int {
	return (s.dynamicShared(rows) + s.windowBytes(windows) + 15) / 16 * 16
}

// windowBytes returns those of a lane's windows.
func (d demand) windowBytes() (bytes int) {
	for _, w := range d.windows {
		bytes += 4 * operatorWords(w.Op)
	}
	return bytes
}

// lanes returns how many a thread should take, if each has width bytes.
func (t Tuning) lanes(d demand, width int) int {
	lanes := t.WideLanes
	switch {
	case d.denseStripes:
		lanes = t.StripeLanes
	case d.scattered:
		lanes = t.ScatterLanes
	case width > 0:
		lanes = max(lanes, t.RunBytes/width)
	}
	if d.windows != nil {
		lanes = min(lanes, t.WindowBytes/d.windowBytes())
	}
	if d.table != nil {
		lanes = min(lanes, t.TableBytes/max(1, width, 4*d.table.planes(len(d.table.queued))))
	}
	if d.table != nil && !d.table.striped {
		lanes = min(lanes, t.TableLanes)
	}
	if exchanged := exchangeWords(d.exchanges, 1) - exchangeWords(d.exchanges, 0); exchanged > 0 {
		lanes = min(lanes, t.ExchangeBytes/(4*exchanged))
	}
	return min(lanes, t.MaxLanes, t.WideBytes/max(1, width), unrollBudget/max(1, d.operations))
}

// staticShared bounds the bytes that a block takes beside its staging areas.
func (s shape) staticShared(carryWords int) int {
	return (s.threads/32+1)*4*carryWords + maxTables*256 + s.threads/4 + 16
}

func demandOf(e *emitter) demand {
	d := demand{
		loaded: e.columnBytes, operations: e.operations, rows: e.rows, windows: e.windows, table: e.table,
		scattered: e.gathers, looksBack: len(e.levels) > 0, loopWords: e.loopWords, exchanges: e.exchanges, workload: e.workload,
	}
	for _, s := range e.stores {
		switch s.method {
		case asRun, packed:
			d.stored = max(d.stored, s.Size)
		case expanded:
			d.stored = e.expansion.ownerBytes()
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
