package treeio_test

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"synat/internal/tree"
	"synat/internal/treeio"
)

func flowCases() map[string][]tree.Tree {
	defended := tree.Tree{Defence: true, Goal: &tree.Node{Label: "Keep secret", Children: []*tree.Node{{Label: "Lock door", Mitigations: []*tree.Node{{Label: "Pick lock"}}}}}}
	return map[string][]tree.Tree{
		"one bare node": {bushy(1)}, // https://github.com/center-for-threat-informed-defense/attack-flow/pull/74
		"defence":       {defended},
		"many":          {sample(), awkwardTree(), sample()},
	}
}

type flowObject struct {
	Type, ID, Name, Operator string
	Effects                  []string `json:"effect_refs"`
	Starts                   []string `json:"start_refs"`
	Source                   string   `json:"source_ref"`
	Target                   string   `json:"target_ref"`
	Relationship             string   `json:"relationship_type"`
}

func flowObjects(t *testing.T, trees ...tree.Tree) map[string]flowObject {
	t.Helper()
	var bundle struct{ Objects []flowObject }
	text := render(t, "attack-flow", treeio.Options{}, trees...)
	if err := json.Unmarshal([]byte(text), &bundle); err != nil {
		t.Fatal(err)
	}
	objects := map[string]flowObject{}
	for _, o := range bundle.Objects {
		objects[o.ID] = o
	}
	if len(objects) != len(bundle.Objects) || text != render(t, "attack-flow", treeio.Options{}, trees...) {
		t.Error("ids are not unique, or not repeatable")
	}
	return objects
}

// https://github.com/center-for-threat-informed-defense/attack-flow/issues/149: an export lost every edge.
func TestAttackFlowKeepsEdgesAndGates(t *testing.T) {
	objects := flowObjects(t, sample())
	var got []string
	for _, o := range objects {
		for _, start := range o.Starts {
			route := []string{objects[start].Name}
			for at := objects[start]; len(at.Effects) == 1; route = append(route, at.Name+at.Operator) {
				at = objects[at.Effects[0]]
			}
			got = append(got, strings.Join(route, " > "))
		}
		if o.Relationship != "" {
			got = append(got, objects[o.Source].Name+" "+o.Relationship+" "+objects[o.Target].Name)
		}
	}
	slices.Sort(got)
	want := []string{
		"Find laptop > AND > All of these steps > OR > Hijack session",
		"Guess PIN > AND > All of these steps > OR > Hijack session",
		"Sniff traffic > OR > Hijack session",
		"Use HTTPS mitigates Sniff traffic",
		"Use a VPN mitigates Sniff traffic",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABundleHasOneFlowAndNoLooseEnds(t *testing.T) {
	var names []string
	for name, trees := range flowCases() {
		objects, flows := flowObjects(t, trees...), 0
		for o := range maps.Values(objects) {
			names = append(names, o.Name)
			if o.Type == "attack-flow" && len(o.Starts) > 0 {
				flows++
			}
			for _, id := range slices.Concat(o.Effects, o.Starts, []string{o.Source, o.Target}) {
				if objects[id].ID != id {
					t.Errorf("%s: nothing has the id %s", name, id)
				}
			}
		}
		if flows != 1 {
			t.Errorf("%s: %d flows", name, flows)
		}
	}
	requireLabels(t, names)
}

// oasisFolder loads the STIX schemas from disk, whichever address names them.
type oasisFolder string

func (folder oasisFolder) Load(address string) (any, error) {
	file, err := os.Open(path.Join(string(folder), path.Base(path.Dir(address)), path.Base(address)))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return jsonschema.UnmarshalJSON(file)
}

func TestAttackFlowFitsItsSchemas(t *testing.T) {
	oasis := oasisFolder(outside(t, "schemas/oasis-open"))
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{"file": jsonschema.FileLoader{}, "http": oasis, "https": oasis})
	for name, trees := range flowCases() {
		bundle, err := jsonschema.UnmarshalJSON(strings.NewReader(render(t, "attack-flow", treeio.Options{}, trees...)))
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range bundle.(map[string]any)["objects"].([]any) {
			kind := object.(map[string]any)["type"].(string)
			file := "attack-flow-schema-2.0.0.json"
			if folder, ok := map[string]string{"identity": "sdos", "course-of-action": "sdos", "relationship": "sros", "extension-definition": "common"}[kind]; ok {
				file = "oasis-open/" + folder + "/" + kind + ".json"
			}
			schema, err := compiler.Compile(outside(t, "schemas/"+file))
			if err != nil {
				t.Fatal(err)
			}
			if err := schema.Validate(object); err != nil {
				t.Errorf("%s: %s: %v", name, kind, err)
			}
			if delete(object.(map[string]any), "created"); schema.Validate(object) == nil {
				t.Errorf("the schema for %s checks nothing", kind)
			}
		}
	}
}
