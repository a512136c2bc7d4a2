// Expressions compares Frazil with real Flink on random typed expressions over random rows.
// `interop/run expressions` starts it, and gives it the command that runs Evaluate.java.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
)

const expressionsPerJob = 100

var (
	seed  = flag.Uint64("seed", 1, "seeds the expressions and their inputs")
	count = flag.Int("count", 5000, "go on until this many expressions agree")
	cache = flag.String("cache", "", "the folder that keeps Flink's answers")
	show  = flag.String("show", "", "print the expressions that the rule with this name excuses")
)

// A tally counts outcomes.
type tally struct {
	total, sameValues, bothFail, unexplained int
	excused                                  map[string]int
}

func (t *tally) agreed() int { return t.sameValues + t.bothFail }

func (t *tally) add(o *outcome) {
	t.total++
	if o.bothFail() {
		t.bothFail++
		return
	}
	if o.agrees() {
		t.sameValues++
		return
	}
	var name string
	for _, cause := range o.causes() {
		if name = excuse(cause); name == "" {
			t.unexplained++
			fmt.Printf("DIFFERENT %s\n", cause)
			return
		} else if name == *show {
			fmt.Printf("EXCUSED %s\n", cause)
		}
	}
	t.excused[name]++
}

func (t *tally) print() {
	fmt.Printf("\nseed %d: %d expressions\n", *seed, t.total)
	fmt.Printf("%6d agree: %d in type and every value, and %d that both refuse or fail on\n", t.agreed(), t.sameValues, t.bothFail)
	fmt.Printf("%6d differ on purpose (docs/flink-differences.md):\n", t.total-t.agreed()-t.unexplained)
	for _, name := range slices.Sorted(maps.Keys(t.excused)) {
		fmt.Printf("%12d %s\n", t.excused[name], name)
	}
	fmt.Printf("%6d differ with no reason given\n", t.unexplained)
}

// generate makes the nth job of a seed. Each expression has a stream of its own, so that a change
// to the grammar leaves most of Flink's cached answers of use.
func generate(g grammar, seed, n uint64) (*table, []*expression) {
	stream := func(i uint64) random { return random{rand.New(rand.NewPCG(seed, n<<32|i))} }
	t := newTable(stream(0))
	expressions := make([]*expression, expressionsPerJob)
	for i := range expressions {
		expressions[i] = generator{stream(uint64(i) + 1), g, t}.expression()
	}
	return t, expressions
}

func run(ctx context.Context) (err error) {
	if flag.NArg() == 0 || *cache == "" {
		return errors.New("start this with interop/run expressions")
	}
	dir, err := os.MkdirTemp("", "expressions")
	if err != nil {
		return err
	}
	peer := &flink{command: flag.Args(), cache: *cache}
	defer func() { err = errors.Join(err, peer.close(), os.RemoveAll(dir)) }()

	g, counts := parseGrammar(grammarText), tally{excused: map[string]int{}}
	// Past twice the count, more jobs would only repeat what is wrong.
	for n := uint64(0); counts.agreed() < *count && counts.total < 2**count; n++ {
		t, expressions := generate(g, *seed, n)
		j, err := newJob(t, dir, peer)
		if err != nil {
			return err
		}
		outcomes, err := j.compare(ctx, expressions)
		if err != nil {
			return err
		}
		for _, o := range outcomes {
			counts.add(o)
		}
		fmt.Fprintf(os.Stderr, "%d of %d agree, after %d Flink jobs\n", counts.agreed(), counts.total, peer.jobs)
	}
	if counts.print(); counts.unexplained > 0 || counts.agreed() < *count {
		return errors.New("the engines disagree")
	}
	return nil
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "expressions:", err)
		os.Exit(1)
	}
}
