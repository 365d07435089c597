package host

import (
	"encoding/json"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

func hcn(function string) (*windows.LazyProc, error) {
	procedure := windows.NewLazySystemDLL("computenetwork.dll").NewProc(function)
	if err := procedure.Find(); err != nil {
		return nil, fmt.Errorf("reaching the Host Networking Service: %w", err)
	}
	return procedure, nil
}

// take returns and frees a string that the service allocated.
func take(text *uint16) string {
	if text == nil {
		return ""
	}
	defer windows.CoTaskMemFree(unsafe.Pointer(text))
	return windows.UTF16PtrToString(text)
}

func networkIDs(name string) ([]string, error) {
	enumerate, err := hcn("HcnEnumerateNetworks")
	if err != nil {
		return nil, err
	}
	// The filter is JSON inside a JSON string. Strings always encode.
	filter, _ := json.Marshal(map[string]string{"Name": name})
	quoted, _ := json.Marshal(string(filter))
	query := windows.StringToUTF16Ptr(`{"SchemaVersion":{"Major":2,"Minor":0},"Flags":0,"Filter":` + string(quoted) + `}`)
	var found, fault *uint16
	result, _, _ := enumerate.Call(uintptr(unsafe.Pointer(query)), uintptr(unsafe.Pointer(&found)), uintptr(unsafe.Pointer(&fault)))
	list, reason := take(found), take(fault)
	if int32(result) < 0 {
		return nil, fmt.Errorf("listing HNS networks: %#x %s", uint32(result), reason)
	}
	var ids []string
	err = json.Unmarshal([]byte(list), &ids)
	return ids, err
}

func (local) HasNetwork(name string) (bool, error) {
	ids, err := networkIDs(name)
	return len(ids) > 0, err
}

func (local) RemoveNetwork(name string) error {
	ids, err := networkIDs(name)
	if err != nil || len(ids) == 0 {
		return err
	}
	if len(ids) > 1 {
		return fmt.Errorf("%d HNS networks match %s: remove the right one with Remove-HnsNetwork", len(ids), name)
	}
	id, err := windows.GUIDFromString("{" + ids[0] + "}")
	if err != nil {
		return err
	}
	remove, err := hcn("HcnDeleteNetwork")
	if err != nil {
		return err
	}
	var fault *uint16
	result, _, _ := remove.Call(uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&fault)))
	if reason := take(fault); int32(result) < 0 {
		return fmt.Errorf("removing the HNS network %s: %#x %s", name, uint32(result), reason)
	}
	return nil
}
