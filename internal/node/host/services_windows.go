package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// restartDelay is also how long a join has to see that a service died.
	restartDelay = 10 * time.Second
	stopTimeout  = 2 * time.Minute
	stopPoll     = 100 * time.Millisecond
)

// withService calls use if the service exists.
func withService(name string, use func(*mgr.Service) error) error {
	manager, err := mgr.Connect()
	if err != nil {
		return fmt.Errorf("reaching the service manager: %w", err)
	}
	defer func() { _ = manager.Disconnect() }()
	service, err := manager.OpenService(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return nil
	}
	if err == nil {
		err = errors.Join(use(service), service.Close())
	}
	if err != nil {
		return fmt.Errorf("service %s: %w", name, err)
	}
	return nil
}

func (local) Service(name string) (ServiceState, error) {
	state := Absent
	err := withService(name, func(service *mgr.Service) error {
		status, err := service.Query()
		// A service wrapper reports "paused" while its program keeps exiting.
		if state = Running; status.State == svc.Stopped || status.State == svc.Paused {
			state = Stopped
		}
		return err
	})
	return state, err
}

func serviceConfig(service Service) mgr.Config {
	return mgr.Config{
		ServiceType: windows.SERVICE_WIN32_OWN_PROCESS, StartType: mgr.StartAutomatic, ErrorControl: mgr.ErrorNormal,
		BinaryPathName: windows.ComposeCommandLine(service.Command), Dependencies: service.DependsOn,
		DisplayName: service.Name, Description: service.Description,
	}
}

func (local) PutService(service Service) error {
	manager, err := mgr.Connect()
	if err != nil {
		return fmt.Errorf("reaching the service manager: %w", err)
	}
	defer func() { _ = manager.Disconnect() }()
	created, err := manager.CreateService(service.Name, service.Command[0], serviceConfig(service), service.Command[1:]...)
	if err == nil {
		err = created.Close()
	}
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_EXISTS) {
		return fmt.Errorf("creating the service %s: %w", service.Name, err)
	}
	return withService(service.Name, func(installed *mgr.Service) error {
		// Windows repeats the last action for every later failure.
		restart := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: restartDelay}}
		return errors.Join(installed.UpdateConfig(serviceConfig(service)),
			installed.SetRecoveryActions(restart, uint32(time.Hour/time.Second)), installed.SetRecoveryActionsOnNonCrashFailures(true))
	})
}

func (local) StartService(name string) error {
	return withService(name, func(service *mgr.Service) error {
		if err := service.Start(); !errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
			return err
		}
		return nil
	})
}

func (local) StopService(ctx context.Context, name string) error {
	return withService(name, func(service *mgr.Service) error {
		// A service says "stopped" while its process still holds its files and ports.
		var process windows.Handle
		defer func() { _ = windows.CloseHandle(process) }()
		var refusal error
		err := wait.PollUntilContextTimeout(ctx, stopPoll, stopTimeout, true, func(context.Context) (bool, error) {
			status, err := service.Query()
			if err != nil {
				return false, err
			}
			if process == 0 && status.ProcessId != 0 {
				process, _ = windows.OpenProcess(windows.SYNCHRONIZE, false, status.ProcessId) // It may have ended.
			}
			if status.State == svc.Running || status.State == svc.Paused {
				if _, refusal = service.Control(svc.Stop); errors.Is(refusal, windows.ERROR_DEPENDENT_SERVICES_RUNNING) {
					return false, refusal
				}
			}
			if status.State != svc.Stopped || process == 0 {
				return status.State == svc.Stopped, nil
			}
			event, err := windows.WaitForSingleObject(process, 0)
			return event == windows.WAIT_OBJECT_0, err
		})
		if wait.Interrupted(err) {
			return errors.Join(fmt.Errorf("it has not stopped: %w", err), refusal)
		}
		return err
	})
}

func (local) DeleteService(name string) error {
	return withService(name, func(service *mgr.Service) error {
		if err := service.Delete(); !errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
			return err
		}
		return nil
	})
}
