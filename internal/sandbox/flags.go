package sandbox

import "strconv"

func etcdFlags(dir *workdir, clientPort, peerPort int) []string {
	client, peer := loopbackURL(clientPort), loopbackURL(peerPort)
	return []string{
		"--data-dir=" + dir.file("etcd"),
		"--listen-client-urls=" + client,
		"--advertise-client-urls=" + client,
		"--listen-peer-urls=" + peer,
		"--initial-advertise-peer-urls=" + peer,
		"--initial-cluster=default=" + peer,
		"--cert-file=" + dir.file(certFile),
		"--key-file=" + dir.file(keyFile),
		"--trusted-ca-file=" + dir.file(certFile),
		"--client-cert-auth",
		"--peer-cert-file=" + dir.file(certFile),
		"--peer-key-file=" + dir.file(keyFile),
		"--peer-trusted-ca-file=" + dir.file(certFile),
		"--peer-client-cert-auth",
		"--unsafe-no-fsync",
		// A lone member still waits out an election before it serves.
		"--heartbeat-interval=20",
		"--election-timeout=200",
		"--log-level=error",
	}
}

func apiServerFlags(dir *workdir, etcdPort, port int) []string {
	return []string{
		"--etcd-servers=" + loopbackURL(etcdPort),
		"--etcd-cafile=" + dir.file(certFile),
		"--etcd-certfile=" + dir.file(certFile),
		"--etcd-keyfile=" + dir.file(keyFile),
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(port),
		"--tls-cert-file=" + dir.file(certFile),
		"--tls-private-key-file=" + dir.file(keyFile),
		"--token-auth-file=" + dir.file(tokenFile),
		"--anonymous-auth=false",
		"--authorization-mode=Node,RBAC",
		"--allow-privileged",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + dir.file(signingKeyFile),
		"--service-account-signing-key-file=" + dir.file(signingKeyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		// Endpoints may not hold a loopback address.
		"--endpoint-reconciler-type=none",
		// Only the node lifecycle controller would lift the not-ready taint.
		"--disable-admission-plugins=TaintNodesByCondition",
		// No node has such an address, so `kubectl logs` fails at once instead
		// of dialling a made-up IP on the user's network.
		"--kubelet-preferred-address-types=ExternalDNS",
	}
}

// clientFlags are common to the scheduler and the controller manager.
func clientFlags(dir *workdir) []string {
	return []string{
		"--kubeconfig=" + dir.file(kubeconfigFile),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=10000",
		"--kube-api-burst=10000",
	}
}

func controllerManagerFlags(dir *workdir) []string {
	return append(clientFlags(dir),
		// Simulated nodes send no heartbeats, and attach nothing.
		"--controllers=*,-nodelifecycle,-attachdetach",
		"--horizontal-pod-autoscaler-sync-period=2s",
		"--root-ca-file="+dir.file(certFile),
		"--service-account-private-key-file="+dir.file(signingKeyFile),
		// The default is a system directory, which the program would create.
		"--flex-volume-plugin-dir="+dir.file("volume-plugins"),
	)
}
