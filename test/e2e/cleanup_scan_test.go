//go:build e2e

package e2e_test

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/test/lab"
)

// shellScanner speaks the protocol with none of Refit's code. The names in the offer pick its behaviour.
const shellScanner = `set -e
echo "user $(id -u), tokens $(ls /var/run/secrets 2>/dev/null | wc -l)"
test -s "${1#--config=}" -a -S /run/cri/cri.sock
cd /run/eraser.sh/shared-data
mkfifo -m 600 eraseCompleteScan
until test -p collectScan; do sleep 0.2; done
offer=$(cat collectScan)
id_of() { echo "$offer" | tr '{' '\n' | grep "lab.test/$1-" | cut -d'"' -f4; }
case $offer in
*/bad-*) answer=$(id_of bad) ;;
*/crash-*) exit 3 ;;
*/hang-*) echo hanging; trap 'exit 1' TERM; sleep 1000 & wait ;;
*/rogue-*) answer=%s; trap 'exit 1' TERM ;;
esac
mkfifo -m 644 scanErase
printf '[{"image_id":"%%s"}]' "$answer" >scanErase
cat eraseCompleteScan & wait`

func startScan(t *testing.T, node *lab.Node, images ...string) *refitv1alpha1.NodeCleanup {
	t.Helper()
	var object corev1.Node
	lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: node.Name}, &object))
	order := refitv1alpha1.NewNodeCleanup(&object, "test", refitv1alpha1.NodeCleanupSpec{Images: images, Scan: true})
	order.GenerateName = "test-"
	cluster.Create(t, order)
	lab.Run(t, "kubectl", "wait", "nodecleanup/"+order.Name, "--for=jsonpath={.status.scan.pod}", "--timeout=2m")
	return order
}

func scannerLog(t *testing.T, record lab.Record) string {
	t.Helper()
	return lab.Run(t, "kubectl", "logs", "-n", lab.SystemNamespace, record.Status.Scan.Pod, "-c", "trivy-scanner")
}

func TestScannerPodOfAnyUserDecidesWhatGoes(t *testing.T) {
	node, other := cluster.Nodes[0], cluster.Nodes[1]
	cluster.Exclude(t)
	status, err := node.Images(t).ImageStatus(t.Context(), imageStatusOf(lab.Pause))
	lab.Must(t, err)
	scanner := cluster.Registry.PushScript(t, lab.Repository("scanner")+":1", "1234", fmt.Sprintf(shellScanner, status.Image.Id)).Name
	configure := func(scheduled bool, nodeTimeout string) {
		cluster.ConfigureCleanup(t, `
manager: {imageJob: {nodeTimeout: %s, %s}, nodeFilter: {selectors: [kubernetes.io/hostname=%s]}}
components:
  collector: {enabled: %t}
  scanner: {enabled: true, image: {repo: %s, tag: 1}, request: {cpu: 0, mem: 0}, config: 'timeout: {total: 1s, perImage: 0s}'}`,
			nodeTimeout, keptJobs, other.Name, scheduled, strings.TrimSuffix(scanner, ":1"))
	}
	hang, crash, rogue := cluster.Place(t, "hang", node), cluster.Place(t, "crash", node), cluster.Place(t, "rogue", node)
	configure(false, "15s")
	hanging := startScan(t, node, hang)
	configure(false, "2m")
	for order, phrase := range map[*refitv1alpha1.NodeCleanup]string{
		hanging: "did not finish in time", startScan(t, node, crash): "exited with 3", startScan(t, node, rogue): "which it was not offered",
	} {
		record := cluster.AwaitRecord(t, order.Name, refitv1alpha1.CleanupFailed)
		if !strings.Contains(record.Status.Message, phrase) || order == hanging && !strings.Contains(scannerLog(t, record), "hanging") {
			t.Errorf("want %q, have %q", phrase, record.Status.Message)
		}
	}

	bad := cluster.Place(t, "bad", node)
	configure(true, "2m")
	job := awaitImageJob(t, func(job eraserv1.ImageJob) bool { return job.Status.CompletionTime != nil })
	record := cluster.AwaitRecord(t, job.Name+"-"+node.Name, refitv1alpha1.CleanupSucceeded)
	record.Expect(t, node, map[string]string{bad: "removed", hang: "NotCondemned", crash: "NotCondemned", rogue: "NotCondemned", lab.Pause: "SandboxImage"})
	if log := scannerLog(t, record); record.Status.Removed != 1 || log != "user 1234, tokens 0\ncomplete" {
		t.Errorf("%d images went, and the scanner printed %q", record.Status.Removed, log)
	}
}

// trivyDatabase writes a cache folder whose database has one made-up advisory.
func trivyDatabase(t *testing.T) string {
	t.Helper()
	cache := t.TempDir()
	lab.Must(t, errors.Join(os.Mkdir(filepath.Join(cache, "db"), 0o755), os.WriteFile(filepath.Join(cache, "db", "metadata.json"), []byte(`{"Version": 2}`), 0o644)))
	db, err := bbolt.Open(filepath.Join(cache, "db", "trivy.db"), 0o644, nil)
	lab.Must(t, err)
	lab.Must(t, errors.Join(db.Update(func(tx *bbolt.Tx) error {
		system, systemErr := tx.CreateBucket([]byte("alpine 3.99"))
		details, detailsErr := tx.CreateBucket([]byte("vulnerability"))
		lab.Must(t, errors.Join(systemErr, detailsErr))
		advisories, err := system.CreateBucket([]byte("sample"))
		lab.Must(t, err)
		return errors.Join(advisories.Put([]byte("TEST-1"), []byte(`{"FixedVersion": "2.0-r0"}`)), details.Put([]byte("TEST-1"), []byte(`{"Severity": "HIGH"}`)))
	}), db.Close()))
	return cache
}

// loaderOf names the one library that conda-forge's Trivy needs.
func loaderOf(t *testing.T, program string) string {
	t.Helper()
	file, err := elf.Open(program)
	lab.Must(t, err)
	path, err := file.Section(".interp").Data()
	lab.Must(t, errors.Join(err, file.Close()))
	return strings.TrimSuffix(string(path), "\x00")
}

func TestOwnScannerDrivesTrivy(t *testing.T) {
	node := cluster.Nodes[1]
	trivy, err := exec.LookPath("trivy")
	lab.Must(t, err)
	alpine := func(prefix, release, version string) string {
		image := cluster.Registry.PushFiles(t, lab.Repository(prefix)+":1", map[string]string{
			"etc/alpine-release": release + "\n", "lib/apk/db/installed": "P:sample\nV:" + version + "\no:sample\n\n",
		})
		node.Pull(t, image.Name)
		return image.Name
	}
	vulnerable, fixed, ancient := alpine("vulnerable", "3.99.0", "1.0-r0"), alpine("fixed", "3.99.0", "2.0-r0"), alpine("ancient", "3.7.3", "2.0-r0")
	cluster.ConfigureCleanup(t, `
components:
  scanner:
    enabled: true
    trivyImage: %s
    request: {cpu: 0, mem: 0}
    volumes: [{name: trivy, hostPath: {path: %[2]s}}, {name: database, hostPath: {path: %[3]s}}, {name: loader, hostPath: {path: %[4]s}}]
    config: '{offline: true, program: %[2]s, cacheDir: %[3]s, deleteFailedImages: false}'`, lab.App1, trivy, trivyDatabase(t), loaderOf(t, trivy))
	record := cluster.AwaitRecord(t, startScan(t, node, vulnerable, fixed, ancient).Name, refitv1alpha1.CleanupSucceeded)
	record.Expect(t, node, map[string]string{vulnerable: "removed", ancient: "removed", fixed: "NotCondemned"})
	if note := record.Status.Scan.Note; note != "condemned 2 images: 1 vulnerable, 1 past their end of life, 0 for a failed scan" {
		t.Errorf("%s\n%s", note, scannerLog(t, record))
	}
}
