package rangebeam

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
)

var serve = flag.Bool("serve", false, "be a worker for another run of the tests")

// serveAsWorker prints where a runner can reach it, and exits when its standard input ends.
func serveAsWorker() {
	ctx := context.Background()
	pool, err := extworker.StartLoopback(ctx, 0)
	if err != nil {
		panic(err)
	}
	fmt.Println(pool.EnvironmentConfig(ctx))
	_, _ = io.Copy(io.Discard, os.Stdin)
	fmt.Println(bytesRead.Load())
	os.Exit(0)
}

// startWorker returns the address of a new process, and a func that ends it and says how much input it read.
func startWorker(t *trial) (address string, stop func() string) {
	self, err := os.Executable()
	t.must(err)
	cmd := exec.CommandContext(t.Context(), self, "-serve")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	t.must(err)
	stdout, err := cmd.StdoutPipe()
	t.must(err)
	t.must(cmd.Start())
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	return lines.Text(), func() string {
		stdin.Close()
		lines.Scan()
		t.must(cmd.Wait())
		return lines.Text()
	}
}

// runOn runs a trial with its steps dealt out among workers. Prism starts one for each environment.
func (t *trial) runOn(addresses ...string) {
	var envs []*pipepb.Environment
	for _, address := range addresses {
		env, err := graphx.CreateEnvironment(t.Context(), graphx.URNEnvExternal, func(context.Context) string { return address })
		t.must(err)
		envs = append(envs, env)
	}
	edges, _, err := t.Build()
	t.must(err)
	pipeline, err := graphx.Marshal(edges, &graphx.Options{Environment: envs[0]})
	t.must(err)
	parts, dealt := pipeline.GetComponents(), 0
	for _, id := range slices.Sorted(maps.Keys(parts.GetTransforms())) {
		if step := parts.GetTransforms()[id]; strings.Contains(step.GetUniqueName(), "rangebeam.") && step.GetSpec().GetUrn() == graphx.URNParDo {
			if dealt = (dealt + 1) % len(envs); dealt > 0 {
				envs[dealt].Dependencies = nil // only the first has a program to stage
				step.EnvironmentId = addresses[dealt]
				parts.Environments[step.EnvironmentId] = envs[dealt]
			}
		}
	}
	_, err = runnerlib.Execute(t.Context(), pipeline, *jobopts.Endpoint, &runnerlib.JobOptions{Name: "processes", Loopback: true}, false)
	t.must(err)
	t.check()
}

// spendMetricIDs uses up n of a worker's numbers for metrics. Each process counts
// from 1, and Prism fails a job in which two mean different things by one number.
func spendMetricIDs(ctx context.Context, n int) {
	for i := range n {
		beam.NewCounter("spent", fmt.Sprint(i)).Inc(ctx, 1)
	}
}

func init() { register.Function2x0(spendMetricIDs) }

func TestWorkersInOtherProcessesShareNoMemory(t *testing.T) {
	start := newTrial(t) // Prism, if no other test has
	beam.ParDo0(start.scope, spendMetricIDs, beam.Create(start.scope, 0))
	start.run()

	addresses, stops := make([]string, 3), make([]func() string, 3)
	for i := range addresses {
		apart := newTrial(t)
		addresses[i], stops[i] = startWorker(apart)
		beam.ParDo0(apart.scope, spendMetricIDs, beam.Create(apart.scope, 2000*i))
		apart.runOn(addresses[i])
	}

	trial, opticks := newTrial(t), book(t)
	addBook(trial, opticks, Text("seeking://"+trial.file(opticks)).ShardLen(100_003))
	bytesRead.Store(0)
	trial.runOn(addresses...)
	for i, stop := range stops {
		if read := stop(); read == "0" || read == "" {
			t.Errorf("process %d read nothing", i)
		}
	}
	if read := bytesRead.Load(); read != 0 {
		t.Errorf("the launcher itself read %d bytes", read)
	}
}
