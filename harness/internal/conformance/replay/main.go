// Replay reads cases on standard input and writes each back with the results
// that streamtest gives, as the Flink recorder does with Flink's.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/streamtest/streamtest/harness/internal/conformance"
)

func main() {
	out := bufio.NewWriter(os.Stdout)
	if err := errors.Join(replay(os.Stdin, out), out.Flush()); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

// replay goes on past a case that cannot be run, which it writes without results.
func replay(in io.Reader, out io.Writer) error {
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	var failures []error
	for number := 1; ; number++ {
		var raw json.RawMessage
		var c conformance.Case
		var fields map[string]json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return errors.Join(failures...)
		}
		if err == nil {
			err = errors.Join(json.Unmarshal(raw, &c), json.Unmarshal(raw, &fields))
		}
		if err == nil && len(c.Nodes) == 0 {
			err = errors.New("it has no nodes")
		}
		if err != nil {
			return errors.Join(append(failures, fmt.Errorf("case %d: %w", number, err))...)
		}
		delete(fields, "results")
		if results, err := conformance.Play(c); err != nil {
			failures = append(failures, fmt.Errorf("case %d, %s: %w", number, c.Name, err))
		} else if fields["results"], err = json.Marshal(append([]conformance.Result{}, results...)); err != nil {
			return err
		}
		if err := encoder.Encode(fields); err != nil {
			return err
		}
	}
}
