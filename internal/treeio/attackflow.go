package treeio

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"synat/internal/label"
	"synat/internal/safe"
	"synat/internal/tree"
)

// The Attack Flow extension of STIX 2.1, which every bundle has to carry.
const (
	flowExtension = "extension-definition--fb9c968a-745b-4ade-9b25-c324172197f4"
	flowPublisher = "identity--d673f8cb-c168-42da-8ed4-0cb26725f86c"
	flowPublished = "2022-08-02T19:34:35.143Z"
	flowSchema    = "https://center-for-threat-informed-defense.github.io/attack-flow/stix/attack-flow-schema-2.0.0.json"
)

// A stixObject has the properties of every type that we write. Empty lists are invalid, hence omitempty.
type stixObject struct {
	Type           string                       `json:"type"`
	SpecVersion    string                       `json:"spec_version"`
	ID             string                       `json:"id"`
	Created        string                       `json:"created"`
	Modified       string                       `json:"modified"`
	CreatedBy      string                       `json:"created_by_ref,omitempty"`
	Name           string                       `json:"name,omitempty"`
	Description    string                       `json:"description,omitempty"`
	Confidence     int                          `json:"confidence,omitempty"`
	Labels         []string                     `json:"labels,omitempty"`
	References     []stixReference              `json:"external_references,omitempty"`
	Scope          string                       `json:"scope,omitempty"`
	Starts         []string                     `json:"start_refs,omitempty"`
	Operator       string                       `json:"operator,omitempty"`
	Effects        []string                     `json:"effect_refs,omitempty"`
	Assets         []string                     `json:"asset_refs,omitempty"`
	Relationship   string                       `json:"relationship_type,omitempty"`
	Source         string                       `json:"source_ref,omitempty"`
	Target         string                       `json:"target_ref,omitempty"`
	IdentityClass  string                       `json:"identity_class,omitempty"`
	Schema         string                       `json:"schema,omitempty"`
	Version        string                       `json:"version,omitempty"`
	ExtensionTypes []string                     `json:"extension_types,omitempty"`
	Extensions     map[string]map[string]string `json:"extensions,omitempty"`
}

type stixReference struct {
	Source      string `json:"source_name"`
	ID          string `json:"external_id,omitempty"`
	Description string `json:"description,omitempty"`
	URL         string `json:"url,omitempty"`
}

// A flowEncoder writes one bundle with one flow, which has as many goals as
// there are trees. Ids come from a tree's content and dates from its evidence,
// so an export can be repeated and a changed tree never reuses an id.
type flowEncoder struct {
	out     *bufio.Writer
	flow    stixObject
	objects int
	// written counts the trees by content, and sum digests them all.
	written map[uuid.UUID]int
	trees   int
	sum     uuid.UUID
}

func newAttackFlow(out *bufio.Writer, _ Options) encoder {
	return &flowEncoder{out: out, written: map[uuid.UUID]int{}}
}

func stixID(kind string, space uuid.UUID, name ...any) string {
	return kind + "--" + uuid.NewSHA1(space, fmt.Appendln(nil, name...)).String()
}

func (e *flowEncoder) tree(t *tree.Tree) error {
	content, err := json.Marshal(t)
	if err != nil {
		return err
	}
	digest := uuid.NewSHA1(uuid.NameSpaceOID, content)
	e.written[digest]++
	e.sum = uuid.NewSHA1(e.sum, digest[:])
	created := createdOf(t)
	e.flow.Created = max(e.flow.Created, created)
	if e.trees++; e.trees == 1 {
		e.flow.Name, e.flow.Description = nameOf(t.Goal), strings.Join(captionOf(t), "\n")
	} else {
		e.flow.Name, e.flow.Description = fmt.Sprintf("%d attack trees", e.trees), ""
	}
	var objects []*stixObject
	add := func(o stixObject) *stixObject {
		o.ID, o.Created = stixID(o.Type, digest, e.written[digest], len(objects)), created
		objects = append(objects, &o)
		return &o
	}
	var path []vertex
	for n, at := range t.Walk() {
		o := add(nodeObject(t, n, at))
		v := vertex{o.ID, o.ID}
		switch {
		case at.Defence && at.Parent == nil:
			// A flow has to start somewhere, and not at a course of action.
			start := add(stixObject{Type: "attack-condition", Description: "The defender's goal: " + nameOf(n)})
			add(stixObject{Type: "relationship", Relationship: "related-to", Source: start.ID, Target: o.ID})
			e.flow.Starts = append(e.flow.Starts, start.ID)
		case at.Defence:
		case len(n.Children) == 0:
			e.flow.Starts = append(e.flow.Starts, o.ID)
		default:
			v.gate = add(stixObject{
				Type: "attack-operator", Operator: strings.ToUpper(string(cmp.Or(n.Gate, tree.Or))), Effects: []string{o.ID},
				Confidence: stixConfidence(n.GateBelief), Labels: labelIf(n.GateBelief.Doubtful, "doubtful-gate"),
			}).ID
		}
		if target := targetOf(n); target != "" && !at.Defence {
			o.Assets = []string{add(stixObject{Type: "attack-asset", Name: target}).ID}
		}
		switch path = append(path[:at.Depth], v); {
		case at.Parent == nil:
		case !at.Counters && !at.Defence:
			o.Effects = []string{path[at.Depth-1].gate}
		default:
			add(relationship(o.ID, path[at.Depth-1].node, at))
		}
	}
	return e.write(objects...)
}

func nodeObject(t *tree.Tree, n *tree.Node, at tree.Place) stixObject {
	o := stixObject{Type: "attack-action", Name: nameOf(n), Confidence: stixConfidence(n.Belief)}
	if at.Defence {
		o.Type = "course-of-action"
	}
	for _, doubt := range doubtsOf(n) {
		o.Labels = append(o.Labels, "doubtful-"+doubt)
	}
	remarks := append(remarksOn(n), labelIf(n.Ordered, stepsInOrder)...)
	seen := map[line]bool{{}: true}
	for _, evidence := range n.Evidence {
		if credit := creditOf(evidence); !seen[credit] {
			seen[credit] = true
			o.References = append(o.References, stixReference{Source: "thread", Description: credit.text, URL: credit.url})
		}
	}
	if at.Parent == nil {
		remarks = append(remarks, captionOf(t)...)
		for _, link := range slices.Concat([]tree.Link{{ID: t.CWE}}, t.Links) {
			if url := catalogURL(link.ID); url != "" && !seen[line{url: url}] {
				seen[line{url: url}] = true
				catalog, _, _ := strings.Cut(strings.ToLower(link.ID), "-")
				o.References = append(o.References, stixReference{catalog, link.ID, safe.Line(link.Name), url})
			}
		}
	}
	o.Description = cmp.Or(strings.Join(remarks, "\n"), o.Name)
	return o
}

// relationship ties a node to its parent where either is a mitigation, which Attack Flow lacks.
func relationship(from, to string, at tree.Place) stixObject {
	o := stixObject{Type: "relationship", Relationship: "related-to", Source: from, Target: to}
	switch {
	case at.Counters && at.Defence:
		o.Relationship = "mitigates"
	case at.Counters:
		o.Description = "Defeats this mitigation"
	case at.Parent.Gate == tree.And:
		o.Description = "A step of this mitigation, which needs all of them"
	default:
		o.Description = "One way to achieve this mitigation"
	}
	return o
}

func targetOf(n *tree.Node) string {
	if len(n.Evidence) == 0 || n.Evidence[0].Target == nil {
		return ""
	}
	return safe.Line(n.Evidence[0].Target.Text)
}

func stixConfidence(b label.Belief) int { return int(math.Round(100 * b.Confidence)) }

func labelIf(condition bool, text string) []string {
	if condition {
		return []string{text}
	}
	return nil
}

// createdOf dates a tree by its latest thread, or else by the format itself.
func createdOf(t *tree.Tree) (created string) {
	for n := range t.Walk() {
		for _, evidence := range n.Evidence {
			if _, err := time.Parse(time.DateOnly, evidence.Created); err == nil {
				created = max(created, evidence.Created+"T00:00:00.000Z")
			}
		}
	}
	return cmp.Or(created, flowPublished)
}

func (e *flowEncoder) write(objects ...*stixObject) error {
	for _, o := range objects {
		o.SpecVersion, o.Modified = "2.1", o.Created
		if strings.HasPrefix(o.Type, "attack-") {
			o.Extensions = map[string]map[string]string{flowExtension: {"extension_type": "new-sdo"}}
		}
		text, err := json.MarshalIndent(o, "    ", "  ")
		if err != nil {
			return err
		}
		if e.objects++; e.objects == 1 {
			e.out.WriteString("{\n  \"type\": \"bundle\",\n  \"objects\": [\n    ")
		} else {
			e.out.WriteString(",\n    ")
		}
		e.out.Write(text)
	}
	return nil
}

func (e *flowEncoder) end() error {
	if e.trees == 0 {
		return nil
	}
	author := stixID("identity", uuid.NameSpaceOID, "synat")
	flow := &e.flow
	flow.Type, flow.ID, flow.Scope, flow.CreatedBy = "attack-flow", stixID("attack-flow", e.sum), "attack-tree", author
	flow.Description = cmp.Or(flow.Description, "Each goal is an action that has no effect.")
	err := e.write(flow,
		&stixObject{Type: "identity", ID: author, Created: flowPublished, Name: "synat", IdentityClass: "system"},
		&stixObject{
			Type: "extension-definition", ID: flowExtension, Created: flowPublished, CreatedBy: flowPublisher,
			Name: "Attack Flow", Schema: flowSchema, Version: "2.0.0", ExtensionTypes: []string{"new-sdo"},
		},
		&stixObject{
			Type: "identity", ID: flowPublisher, Created: flowPublished, CreatedBy: flowPublisher,
			Name: "MITRE Center for Threat-Informed Defense", IdentityClass: "organization",
		})
	fmt.Fprintf(e.out, "\n  ],\n  \"id\": %q\n}\n", stixID("bundle", e.sum))
	return err
}
