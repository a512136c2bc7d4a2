package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// An answer is what an engine makes of an expression: an error, or a type and each row's JSON value.
type answer struct {
	Type   string
	Values []string
	Error  string
}

// column returns the values of one column of rows that are JSON objects.
func column(rows []string, name string) ([]string, error) {
	values := make([]string, len(rows))
	for i, row := range rows {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(row), &fields); err != nil {
			return nil, err
		}
		values[i] = string(fields[name])
	}
	return values, nil
}

// flink is Evaluate.java, which starts at the first question that the cache cannot answer.
type flink struct {
	command []string
	cache   string

	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
	jobs    int // that succeeded
}

func (f *flink) start() (err error) {
	f.process = exec.Command(f.command[0], f.command[1:]...)
	f.process.Stderr = os.Stderr
	if f.in, err = f.process.StdinPipe(); err != nil {
		return err
	}
	out, err := f.process.StdoutPipe()
	if err != nil {
		return err
	}
	f.out = json.NewDecoder(bufio.NewReader(out))
	return f.process.Start()
}

func (f *flink) close() error {
	if f.process == nil {
		return nil
	}
	return errors.Join(f.in.Close(), f.process.Wait())
}

// answers returns Flink's answers to expressions over a table whose file is in dir. They run as one
// job, except for those that are expected to fail it.
func (f *flink) answers(t *table, dir string, expressions []string, expectedToFail func(string) bool) (map[string]answer, error) {
	path := filepath.Join(f.cache, fmt.Sprintf("%x.json", sha256.Sum256([]byte(t.setup+t.rows))))
	known := map[string]answer{}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &known)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	groups, missing := [][]string{{}}, 0
	for _, sql := range slices.Compact(slices.Sorted(slices.Values(expressions))) {
		if _, ok := known[sql]; ok {
			continue
		}
		if missing++; expectedToFail(sql) {
			groups = append(groups, []string{sql})
		} else {
			groups[0] = append(groups[0], sql)
		}
	}
	if missing == 0 {
		return known, nil
	}
	if err := f.ask(map[string]any{"setup": t.setup, "dir": dir, "groups": groups}, known); err != nil {
		return nil, fmt.Errorf("ask Flink: %w", err)
	}
	if data, err = json.Marshal(known); err != nil {
		return nil, err
	}
	return known, errors.Join(os.MkdirAll(f.cache, 0o755), os.WriteFile(path+".new", data, 0o644), os.Rename(path+".new", path))
}

// clusterFault matches the failures that say nothing about an expression.
var clusterFault = regexp.MustCompile(`^(NoResourceAvailable|OutOfMemory|\w*Timeout|Interrupted|RejectedExecution)`)

func (f *flink) ask(request any, known map[string]answer) (err error) {
	if f.process == nil {
		if err := f.start(); err != nil {
			return err
		}
	}
	var reply struct {
		Answers map[string]struct {
			answer
			Column string
			Job    int
		}
		Jobs [][]string
	}
	if err := errors.Join(json.NewEncoder(f.in).Encode(request), f.out.Decode(&reply)); err != nil {
		return err
	}
	f.jobs += len(reply.Jobs)
	for sql, a := range reply.Answers {
		if clusterFault.MatchString(a.Error) {
			return fmt.Errorf("the cluster failed: %s", a.Error)
		} else if a.Error == "" {
			if a.Values, err = column(reply.Jobs[a.Job], a.Column); err != nil {
				return err
			}
		}
		known[sql] = a.answer
	}
	return nil
}
