package session

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/storage"
)

// identify gives each of a script's streaming jobs its identity and its folder of checkpoints,
// and joins the sources that are one consumer. The jobs are keyed by their statements' indexes.
func identify(pipelines map[int]*job) {
	sharing, twins := map[string]int{}, map[[2]string]int{}
	for _, j := range pipelines {
		sharing[j.name]++
		twins[[2]string{j.name, j.derivedID()}]++
	}
	var ids []string
	for _, at := range slices.Sorted(maps.Keys(pipelines)) {
		j := pipelines[at]
		base := j.name
		if j.name == "" {
			base = j.derivedID()
		} else if sharing[j.name] > 1 {
			base += "." + j.derivedID()
		}
		if twins[[2]string{j.name, j.derivedID()}] > 1 {
			// By their order alone, they would take each other's positions when one is moved.
			base += "-" + j.Sinks[0].Definition.Filter[:8]
		}
		id := base
		for n := 2; slices.Contains(ids, id); n++ {
			id = fmt.Sprintf("%s-%d", base, n)
		}
		ids = append(ids, id)
		j.Protocol.Pipeline, j.Protocol.Named = id, j.name != ""
		j.Protocol.Store.Folder = storage.Join(j.Protocol.Store.Folder, folderName(id))
	}
	consumers := map[string]*engine.Consumer{}
	for _, j := range pipelines {
		j.Protocol.Siblings = ids
		for source, name := range j.consumers {
			consumers[name] = cmp.Or(consumers[name], &engine.Consumer{})
			consumers[name].Add(source)
		}
	}
}

// derivedID is the name of the job's first sink, and a digest of the names of all its tables.
func (j *job) derivedID() string {
	var sources, sinks []string
	for _, source := range j.Sources {
		sources = append(sources, source.Name)
	}
	for _, sink := range j.Sinks {
		sinks = append(sinks, sink.Name)
	}
	slices.Sort(sources)
	slices.Sort(sinks)
	return fmt.Sprintf("%s-%.4x", sinks[0], sha256.Sum256(fmt.Appendf(nil, "%q %q", sources, sinks)))
}
