package kubernetes

import (
	"debug/elf"
	"fmt"
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/andon/andon/internal/sandbox/engine"
)

func metadata(sb engine.Sandbox) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:        sb.Name,
		Labels:      map[string]string{ownerLabel: sb.Owner, sandboxLabel: sb.Name, "andon.id": sb.ID, "app.kubernetes.io/managed-by": "andon"},
		Annotations: map[string]string{"andon.tenant": sb.Tenant},
	}
}

func (e Engine) pod(sb engine.Sandbox) *corev1.Pod {
	session := corev1.Container{
		Name: containerName, Image: sb.Image, Command: mainCommand(sb),
		Stdin: sb.TTY, TTY: sb.TTY,
		Resources: corev1.ResourceRequirements{
			Requests: resources(e.config.RequestCPUs, e.config.RequestMemoryMiB),
			Limits:   resources(sb.CPUs, sb.MemoryMiB),
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "root", MountPath: engine.Root}},
	}
	spec := corev1.PodSpec{
		// The kubelet empties the volumes of a pod that has ended, so the pod must not end when its container does.
		RestartPolicy: corev1.RestartPolicyAlways,
		// When a node is drained, this is the time for the agent to exit and for its work to be copied out.
		TerminationGracePeriodSeconds: new(int64(60)),
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		SecurityContext:               &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
		NodeSelector:                  e.nodeSelector(sb),
		Volumes:                       []corev1.Volume{{Name: "root", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
	}
	if user := int64(e.config.User); user != 0 {
		spec.SecurityContext.RunAsUser = &user
		spec.SecurityContext.RunAsGroup = &user
		spec.SecurityContext.RunAsNonRoot = new(true)
	}
	if e.config.RuntimeClass != "" {
		spec.RuntimeClassName = &e.config.RuntimeClass
	}
	for _, key := range e.config.Tolerate {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	for _, secret := range e.config.PullSecrets {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
	}
	for i, mount := range e.config.Mounts {
		name := fmt.Sprint("mount-", i)
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: sourceOf(mount)})
		session.VolumeMounts = append(session.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: mount.Target, ReadOnly: !mount.Writable})
	}
	spec.Containers = []corev1.Container{session}
	return &corev1.Pod{ObjectMeta: metadata(sb), Spec: spec}
}

// nodeSelector keeps a pod off the nodes of a mixed cluster that could not run its guest program.
func (e Engine) nodeSelector(sb engine.Sandbox) map[string]string {
	selector := map[string]string{corev1.LabelOSStable: "linux"}
	if guest, err := elf.Open(sb.Guest); err == nil {
		defer guest.Close()
		if name, known := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[guest.Machine]; known {
			selector[corev1.LabelArchStable] = name
		}
	}
	maps.Copy(selector, e.config.NodeSelector)
	return selector
}

func resources(cpus float64, memoryMiB int) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(math.Round(cpus*1000)), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(memoryMiB)<<20, resource.BinarySI),
	}
}

func sourceOf(mount Mount) (source corev1.VolumeSource) {
	switch {
	case mount.Claim != "":
		source.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: mount.Claim}
	case mount.Secret != "":
		source.Secret = &corev1.SecretVolumeSource{SecretName: mount.Secret}
	case mount.ConfigMap != "":
		source.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: mount.ConfigMap}}
	default:
		source.HostPath = &corev1.HostPathVolumeSource{Path: mount.HostPath}
	}
	return source
}
