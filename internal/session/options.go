package session

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/plan"
)

// variable matches ${NAME}, and $${NAME}, which stands for that text itself.
var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

func readsEnvironment(text string) bool {
	return slices.ContainsFunc(variable.FindAllString(text, -1), func(match string) bool { return match[1] != '$' })
}

// expandAll puts the values of environment variables into the values of options.
func expandAll(values map[string]string) (expanded map[string]string, err error) {
	expanded = make(map[string]string, len(values))
	for key, text := range values {
		expanded[key] = variable.ReplaceAllStringFunc(text, func(match string) string {
			if match[1] == '$' {
				return match[1:]
			}
			name := match[2 : len(match)-1]
			value, ok := os.LookupEnv(name)
			if !ok {
				err = &option.Error{Key: key, Err: fmt.Errorf("option '%s' needs the environment variable %s, which is not set", key, name)}
			}
			return value
		})
	}
	return expanded, err
}

// readOptions calls read on some options, and then checks that it found all of them good. An error
// is placed at the option's key, or else at span.
func readOptions(span diag.Span, options plan.Options, read func(option.Set) error) error {
	values, err := expandAll(options.Values())
	if err == nil {
		set := option.NewSet(values)
		// A missing option may have been misspelt, which Check reports in its place.
		if err = read(set); err == nil || errors.Is(err, set.Err()) {
			err = set.Check()
		}
	}
	if fault, ok := errors.AsType[*option.Error](err); ok && options[fault.Key].Span.Source != nil {
		span = options[fault.Key].Span
	}
	return diag.At(span, err)
}
