package ranges_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/rangefuse/rangefuse/ranges"
)

func Example() {
	isSpace := func(c byte) bool { return c == ' ' }
	words := ranges.Text("scan fuse lift a warp").
		ChunkBy(func(a, b byte) bool { return isSpace(a) == isSpace(b) }).
		Filter(func(w []byte) bool { return !isSpace(w[0]) })
	fmt.Println(ranges.Mean(words.Sizes()).Run(context.Background()))
	// Output: 3.4 <nil>
}

func ExampleIota() {
	fmt.Println(ranges.Iota(3, 7).Collect().Run(context.Background()))
	// Output: [3 4 5 6] <nil>
}

func ExampleFromReader() {
	lines := ranges.Lines(ranges.FromReader(strings.NewReader("one\r\n\nthree")))
	for line, err := range ranges.Strings(lines).Values(context.Background()) {
		fmt.Printf("%q %v\n", line, err)
	}
	// Output:
	// "one" <nil>
	// "" <nil>
	// "three" <nil>
}

func ExampleRange_Stride() {
	letters, err := ranges.Text("abcdefg").Stride(3).Reverse().Collect().Run(context.Background())
	fmt.Println(string(letters), err)
	// Output: gda <nil>
}

func ExampleRange_Scan() {
	fmt.Println(ranges.From([]int{3, 1, 4, 1, 5}).Scan(ranges.Larger).Collect().Run(context.Background()))
	// Output: [3 3 4 4 5] <nil>
}

func ExampleRange_Filter() {
	odd := ranges.Iota(0, 1<<62).Filter(func(x int) bool { return x%2 == 1 })
	fmt.Println(odd.Take(4).Collect().Run(context.Background()))
	// Output: [1 3 5 7] <nil>
}

func ExampleRange_Split() {
	fields, err := ranges.Strings(ranges.Text("a, b, , c").Split(',', ' ')).Collect().Run(context.Background())
	fmt.Printf("%q %v\n", fields, err)
	// Output: ["a" "b" "" "c"] <nil>
}

func ExampleGroups_Reduce() {
	rising := ranges.From([]int{1, 2, 3, 2, 5, 4}).ChunkBy(func(a, b int) bool { return a < b })
	fmt.Println(rising.Reduce(0, ranges.Add).Collect().Run(context.Background()))
	// Output: [6 7 4] <nil>
}

func ExampleReplicateBy() {
	letters, err := ranges.ReplicateBy(ranges.Text("abc"), ranges.From([]int{2, 0, 3})).Collect().Run(context.Background())
	fmt.Println(string(letters), err)
	// Output: aaccc <nil>
}

func ExampleBoth() {
	r := ranges.From([]float64{2, -1, 5})
	fmt.Println(ranges.Both(ranges.Min(r), ranges.Mean(r)).Run(context.Background()))
	// Output: {-1 2} <nil>
}

func ExampleQuery_Start() {
	ctx, squares := context.Background(), make([]int, 4)
	fill := ranges.Iota(0, 4).Transform(func(x int) int { return x * x }).Into(squares).Start(ctx)
	fmt.Println(ranges.Sum(ranges.From(squares)).Run(ctx, ranges.After(fill)))
	// Output: 14 <nil>
}
