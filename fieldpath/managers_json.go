package fieldpath

import (
	"bytes"
	"encoding/json"
	"fmt"
)

type storedManager struct {
	APIVersion APIVersion      `json:"apiVersion"`
	Applied    bool            `json:"applied"`
	FieldsV1   json.RawMessage `json:"fieldsV1"`
}

// MarshalJSON writes the owners for storage, as
// {"NAME": {"apiVersion": "v1", "applied": true, "fieldsV1": {...}}}.
func (lhs ManagedFields) MarshalJSON() ([]byte, error) {
	stored := make(map[string]storedManager, len(lhs))
	for manager, owned := range lhs {
		if owned == nil || owned.Set() == nil {
			continue
		}
		fieldsV1, err := owned.Set().ToJSON()
		if err != nil {
			return nil, fmt.Errorf("manager %q: %w", manager, err)
		}
		stored[manager] = storedManager{owned.APIVersion(), owned.Applied(), fieldsV1}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON replaces the owners with those that MarshalJSON wrote.
func (lhs *ManagedFields) UnmarshalJSON(text []byte) error {
	var stored map[string]storedManager
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	loaded := make(ManagedFields, len(stored))
	for manager, owned := range stored {
		if owned.FieldsV1 == nil {
			return fmt.Errorf("manager %q: fieldsV1 is missing", manager)
		}
		set := &Set{}
		if err := set.FromJSON(bytes.NewReader(owned.FieldsV1)); err != nil {
			return fmt.Errorf("manager %q: fieldsV1: %w", manager, err)
		}
		loaded[manager] = NewVersionedSet(set, owned.APIVersion, owned.Applied)
	}
	*lhs = loaded
	return nil
}
