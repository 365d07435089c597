package system

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/topology"
)

const (
	allRelationships = 0xffff
	// Rights to a job object.
	jobSetAttributes, jobQuery, jobAllAccess = 0x2, 0x4, 0x1f001f
)

var (
	kernel32             = windows.NewLazySystemDLL("kernel32.dll")
	processorInformation = kernel32.NewProc("GetLogicalProcessorInformationEx")
	availableMemory      = kernel32.NewProc("GetNumaAvailableMemoryNodeEx")
	// Unlike the wrappers of x/sys, Call keeps a buffer in place that is passed as a uintptr.
	queryJob = kernel32.NewProc("QueryInformationJobObject")
	setJob   = kernel32.NewProc("SetInformationJobObject")

	ntdll     = windows.NewLazySystemDLL("ntdll.dll")
	openJob   = ntdll.NewProc("NtOpenJobObject")
	createJob = ntdll.NewProc("NtCreateJobObject")
)

// Local returns this machine.
func Local() Machine {
	return Machine{Topology: readTopology, Jobs: jobObjects{}, Build: int(windows.RtlGetVersion().BuildNumber), NewJob: newJob}
}

func readTopology() (topology.Topology, error) {
	// The first call only gives the size, and a processor can be added before the second.
	size := uint32(1)
	for {
		records := make([]byte, size)
		ok, _, err := processorInformation.Call(allRelationships, uintptr(unsafe.Pointer(&records[0])), uintptr(unsafe.Pointer(&size)))
		if ok == 0 && errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) && int(size) > len(records) {
			continue
		}
		if ok == 0 {
			return topology.Topology{}, fmt.Errorf("GetLogicalProcessorInformationEx: %w", err)
		}
		machine, err := topology.ParseRecords(records[:size])
		for i := range machine.Nodes {
			machine.Nodes[i].Memory = freeMemory(machine.Nodes[i].ID)
		}
		return machine, err
	}
}

// freeMemory is 0 if Windows does not tell.
func freeMemory(node int) int64 {
	var bytes int64
	if ok, _, _ := availableMemory.Call(uintptr(node), uintptr(unsafe.Pointer(&bytes))); ok == 0 {
		return 0
	}
	return bytes
}

// groupAffinity is GROUP_AFFINITY.
type groupAffinity struct {
	mask  uint64
	group uint16
	_     [3]uint16
}

const groupAffinitySize = uint32(unsafe.Sizeof(groupAffinity{}))

// jobObjects keeps no handle, which would keep a container's silo alive.
type jobObjects struct{}

func (jobObjects) Affinity(container string) (set cpus.Set, err error) {
	job, err := jobHandle(openJob, container, jobQuery)
	if err != nil {
		return set, err
	}
	defer closeJob(job)
	groups, size := new([cpus.MaxGroups]groupAffinity), uint32(0)
	ok, _, err := queryJob.Call(uintptr(job), windows.JobObjectGroupInformationEx, uintptr(unsafe.Pointer(groups)), unsafe.Sizeof(*groups), uintptr(unsafe.Pointer(&size)))
	if ok == 0 {
		return set, fmt.Errorf("QueryInformationJobObject: %w", err)
	}
	for _, each := range groups[:min(size/groupAffinitySize, cpus.MaxGroups)] {
		if each.group < cpus.MaxGroups {
			set[each.group] |= each.mask
		}
	}
	return set, nil
}

func (jobObjects) SetAffinity(container string, set cpus.Set) error {
	var groups []groupAffinity
	for group, mask := range set {
		if mask != 0 {
			groups = append(groups, groupAffinity{mask: mask, group: uint16(group)})
		}
	}
	if len(groups) == 0 {
		return errors.New("a job object needs at least one CPU")
	}
	job, err := jobHandle(openJob, container, jobQuery|jobSetAttributes)
	if err != nil {
		return err
	}
	defer closeJob(job)
	ok, _, err := setJob.Call(uintptr(job), windows.JobObjectGroupInformationEx, uintptr(unsafe.Pointer(&groups[0])), uintptr(len(groups))*uintptr(groupAffinitySize))
	if ok == 0 {
		return fmt.Errorf("SetInformationJobObject: %w", err)
	}
	return nil
}

func newJob(container string) (release func(), err error) {
	job, err := jobHandle(createJob, container, jobAllAccess)
	if err != nil {
		return nil, err
	}
	return func() { closeJob(job) }, nil
}

// jobHandle opens or creates the job under the name that the Host Compute Service gives a container's silo.
func jobHandle(call *windows.LazyProc, container string, rights uintptr) (job windows.Handle, err error) {
	name, err := windows.NewNTUnicodeString(`\Container_` + container)
	if err != nil {
		return 0, err
	}
	attributes := windows.OBJECT_ATTRIBUTES{ObjectName: name}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	result, _, _ := call.Call(uintptr(unsafe.Pointer(&job)), rights, uintptr(unsafe.Pointer(&attributes)))
	switch status := windows.NTStatus(result); status {
	case windows.STATUS_SUCCESS:
		return job, nil
	case windows.STATUS_OBJECT_NAME_NOT_FOUND:
		return 0, ErrNoJob
	case windows.STATUS_ACCESS_DENIED:
		return 0, ErrRefused
	default:
		return 0, fmt.Errorf("%s: %w", call.Name, status)
	}
}

func closeJob(job windows.Handle) { _ = windows.CloseHandle(job) }
