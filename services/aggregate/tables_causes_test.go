package aggregate

import (
	"slices"
	"testing"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// chained gives a visit a tree in which each request brought in the next, each of another party.
func chained(v *pb.ClassifiedVisit, inferred bool) *pb.ClassifiedVisit {
	v.Tree = &pb.Tree{Inferred: inferred, Nodes: []*pb.TreeNode{{}}}
	for i, r := range v.Requests {
		v.Tree.Nodes = append(v.Tree.Nodes, &pb.TreeNode{Request: new(uint32(i)), Creator: new(uint32(i)), Party: r.Domain, Depth: uint32(i + 1)})
	}
	return v
}

func TestTablesOfCausesAndLibraries(t *testing.T) {
	deep := chained(loaded("a.se", "https://x.se/", "https://y.se/", "https://ad.doubleclick.net/a"), false)
	deep.Summary.LibraryCount = new(uint32(1))
	deep.Tree.Nodes[1].Libraries = []*pb.Library{{Name: "jquery", Version: "3.7.1", IncludedBy: []string{pb.BySite}, Duplicate: true}}
	deep.Tree.Nodes[3].Libraries = []*pb.Library{{
		Name: "jquery", Version: "1.8.0", IncludedBy: []string{pb.ByTracker}, Duplicate: true, Vulnerabilities: []string{"CVE-1"}, Severity: "high",
	}}
	bare := chained(loaded("b.se"), false)
	bare.Summary.LibraryCount = new(uint32(0))
	unsearched := chained(loaded("c.se", "https://x.se/", "https://y.se/"), true)

	results := tablesOf(deep, bare, unsearched).GetTables()
	for name, want := range map[string][]string{
		"inclusions":           {"x.se → y.se: x.se y.se 2/3 1/3", "y.se → doubleclick.net: y.se doubleclick.net 1/3 1/3"},
		"inclusion_depths":     {"1: 2/3 2/5 0/2 1/3", "2: 2/3 2/5 0/2 1/3", "3: 1/3 1/5 1/1 1/3", "4: 0/3 0/5 - 1/3", "5: 0/3 0/5 - 1/3"},
		"library_use":          {"any: 1/2 1/2 0/2 1/2", "vulnerable: 1/2 0/2 0/2 1/2", "duplicate: 1/2 1/2 0/2 1/2"},
		"libraries":            {"jquery: 1/2 1/2 0/2 1/2 1/1 1/1"},
		"vulnerable_libraries": {"jquery 1.8.0: high 1/2 0/2 0/2 1/2"},
	} {
		same(t, name, want, figures(t, results[slices.IndexFunc(results, func(table *pb.Table) bool { return table.Name == name })]))
	}
	if slices.ContainsFunc(tablesOf(unsearched).GetTables(), func(table *pb.Table) bool { return table.Section == "Libraries" }) {
		t.Error("a report has tables of libraries that nobody looked for")
	}
}
