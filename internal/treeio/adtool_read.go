package treeio

import (
	"encoding/xml"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"synat/internal/input"
	"synat/internal/tree"
)

// An adtoolFile is in either version's dialect. Rankings, which ADTool computes, are left out.
type adtoolFile struct {
	XMLName xml.Name
	Roots   []adtoolNode `xml:"node"`
	Domains []struct {
		ID    string   `xml:"id,attr"`
		Class string   `xml:"class"`
		Tools []string `xml:"tool"`
		Range string   `xml:"range"`
	} `xml:"domain"`
}

type adtoolNode struct {
	Refinement string `xml:"refinement,attr"`
	SwitchRole string `xml:"switchRole,attr"`
	Label      string `xml:"label"`
	Comment    string `xml:"comment"`
	Values     []struct {
		Domain   string `xml:"domainId,attr"`
		Category string `xml:"category,attr"`
		Value    string `xml:",chardata"`
	} `xml:"parameter"`
	Below []adtoolNode `xml:"node"`
}

func readADTool(f *input.File) ([]tree.Tree, error) {
	f.Limit(maxRecord)
	var file adtoolFile
	if err := input.DecodeXML(f, &file); err != nil {
		return nil, err
	}
	name := filepath.Base(f.Name)
	return file.trees(strings.TrimSuffix(name, filepath.Ext(name)))
}

func (file *adtoolFile) trees(title string) ([]tree.Tree, error) {
	if root := file.XMLName.Local; root != "adtree" && root != "sandtree" {
		return nil, fmt.Errorf("not an ADTool file: its root is %.40q, not adtree or sandtree", root)
	}
	roots := file.Roots
	if len(roots) == 0 {
		return nil, errors.New("the file has no node")
	}
	if len(roots) == 1 && roots[0].wraps(anyGoal) {
		roots = roots[0].Below
	}
	trees := make([]tree.Tree, len(roots))
	for i, root := range roots {
		t := &trees[i]
		var err error
		if t.Goal, t.Defence, err = root.node(); err != nil {
			return nil, err
		}
		t.Title = title
		for _, domain := range file.Domains {
			t.Domains = append(t.Domains, tree.Domain(domain))
		}
		if err := admit(t); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// wraps reports whether the node is one that the writer adds, and nobody has built on it since.
func (a *adtoolNode) wraps(name string) bool {
	return a.Label == name && a.Refinement == "disjunctive" && a.Comment == "" && len(a.Values) == 0 && len(a.Below) > 1
}

func (a *adtoolNode) node() (n *tree.Node, switched bool, err error) {
	n = &tree.Node{Label: strings.TrimSpace(a.Label), Note: strings.TrimSpace(a.Comment)}
	switch strings.ToLower(strings.TrimSpace(a.Refinement)) {
	case "", "disjunctive", "or":
		n.Gate = tree.Or
	case "conjunctive", "and":
		n.Gate = tree.And
		n.Note, n.Ordered = strings.CutSuffix(n.Note, stepsInOrder)
		n.Note = strings.TrimSpace(n.Note)
	case "sequential", "sand":
		n.Gate, n.Ordered = tree.And, true
	default:
		return nil, false, fmt.Errorf("node %.40q has the refinement %.40q, not disjunctive, conjunctive or sequential", n.Label, a.Refinement)
	}
	role := strings.ToLower(strings.TrimSpace(a.SwitchRole))
	if !slices.Contains([]string{"", "yes", "true", "no", "false"}, role) {
		return nil, false, fmt.Errorf("node %.40q has the switchRole %.40q, not yes or no", n.Label, a.SwitchRole)
	}
	for _, value := range a.Values {
		n.Values = append(n.Values, tree.Value(value))
	}
	for _, below := range a.Below {
		child, counters, err := below.node()
		switch {
		case err != nil:
			return nil, false, err
		case !counters:
			n.Children = append(n.Children, child)
		case below.wraps(anyCounter) && len(child.Mitigations) == 0:
			n.Mitigations = append(n.Mitigations, child.Children...)
		default:
			n.Mitigations = append(n.Mitigations, child)
		}
	}
	if len(n.Children) > 0 && (n.Label == allOf && n.Gate == tree.And || n.Label == anyOf && n.Gate == tree.Or) {
		n.Label = ""
	}
	return n, role == "yes" || role == "true", nil
}
