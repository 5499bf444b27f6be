package cluster_test

import "testing"

// The server is older than the newest embedded release, and serves no beta versions.
func TestPredictionsFollowTheClustersReleaseAndVersions(t *testing.T) {
	s := newShell(t)
	s.write("newer.yaml", "apiVersion: storage.k8s.io/v1\nkind: CSIDriver\nmetadata: {name: newer}\nspec: {serviceAccountTokenInSecrets: false}\n")
	s.write("beta.yaml", "apiVersion: networking.k8s.io/v1beta1\nkind: ServiceCIDR\nmetadata: {name: beta}\n")
	s.run("fieldmerge validate -f newer.yaml -f beta.yaml")
	s.exits(2, "fieldmerge apply -f newer.yaml --field-manager m --cluster").reports("unknown field")

	s.run("fieldmerge schema networking.k8s.io > saved.json")
	s.exits(1, "fieldmerge validate -f newer.yaml --schema saved.json").prints("unknown field")
	s.exits(2, "fieldmerge validate -f beta.yaml --schema saved.json").reports("known versions: v1)")
}
