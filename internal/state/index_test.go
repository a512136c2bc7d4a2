package state

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var index Index
	model := map[string]int32{}
	for step := range 200_000 {
		// The keys drift, so that deleted ones pile up unless they are dropped.
		key := []byte(fmt.Sprint(step/100 + random.IntN(500)))
		want, present := model[string(key)]
		if slot, found := index.Find(key); found != present || found && slot != want {
			t.Fatalf("step %d: Find(%s) = %d, %v", step, key, slot, found)
		}
		if present && random.IntN(2) == 0 {
			index.Delete(want)
			delete(model, string(key))
			continue
		}
		slot, added := index.Add(key)
		if added == present || present && slot != want || string(index.Key(slot)) != string(key) {
			t.Fatalf("step %d: Add(%s) = %d, %v", step, key, slot, added)
		}
		model[string(key)] = slot
	}
	if index.Slots() > 2500 || len(index.keys) > 50_000 {
		t.Errorf("%d keys take %d slots and %d bytes", len(model), index.Slots(), len(index.keys))
	}
}
