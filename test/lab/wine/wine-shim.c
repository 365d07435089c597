// Built by wine.sh as bcryptprimitives.dll, which every Go program loads before main.
// It supplies the random source that Wine 8 lacks, and wraps the few calls whose Wine
// behaviour breaks Go's os, net and svc/mgr packages and go-winio.
#include <winsock2.h>
#include <windows.h>
#include <winternl.h>
#include <ntsecapi.h>
#include <string.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *out, SIZE_T left) {
  for (ULONG n; left; out += n, left -= n)
    if (!RtlGenRandom(out, n = left < 65536 ? left : 65536)) return FALSE;
  return TRUE;
}

// Wine takes "reject remote clients" for message mode. It also lets a client connect to the
// instance that go-winio opens only to hold the name, so that one is used up here.
static NTSTATUS (*real_create_pipe)(HANDLE *, ULONG, OBJECT_ATTRIBUTES *, IO_STATUS_BLOCK *, ULONG, ULONG,
                                    ULONG, ULONG, ULONG, ULONG, ULONG, ULONG, ULONG, LARGE_INTEGER *);
static NTSTATUS create_pipe(HANDLE *h, ULONG access, OBJECT_ATTRIBUTES *name, IO_STATUS_BLOCK *io,
                            ULONG share, ULONG disposition, ULONG options, ULONG type, ULONG read_mode,
                            ULONG completion, ULONG instances, ULONG in, ULONG out, LARGE_INTEGER *timeout) {
  NTSTATUS status = real_create_pipe(h, access, name, io, share, disposition, options, type & 1,
                                     read_mode, completion, instances, in, out, timeout);
  HANDLE client;
  IO_STATUS_BLOCK unused;
  if (!status && access == SYNCHRONIZE && !NtOpenFile(&client, SYNCHRONIZE, name, &unused, share, 0))
    CloseHandle(client);
  return status;
}

// Go falls back to the older way of deleting a file on "invalid class", not on "not implemented".
static typeof(NtSetInformationFile) *real_set_file;
static NTSTATUS set_file(HANDLE h, IO_STATUS_BLOCK *io, void *info, ULONG size, FILE_INFORMATION_CLASS class) {
  NTSTATUS status = real_set_file(h, io, info, size, class);
  return status == (NTSTATUS)0xC0000002 ? (NTSTATUS)0xC0000003 : status;
}

// Go opens no UDP socket unless it can turn off SIO_UDP_NETRESET.
static typeof(WSAIoctl) *real_ioctl;
static int socket_ioctl(SOCKET s, DWORD code, void *in, DWORD in_size, void *out, DWORD out_size,
                        DWORD *done, OVERLAPPED *o, LPWSAOVERLAPPED_COMPLETION_ROUTINE then) {
  return code == _WSAIOW(IOC_VENDOR, 15) ? 0 : real_ioctl(s, code, in, in_size, out, out_size, done, o, then);
}

// Service settings that Wine does not know are dropped when written and read back as zero.
static typeof(ChangeServiceConfig2W) *real_change;
static BOOL change_service(SC_HANDLE h, DWORD level, void *info) {
  return real_change(h, level, info) || GetLastError() == ERROR_INVALID_LEVEL;
}
static typeof(QueryServiceConfig2W) *real_query;
static BOOL query_service(SC_HANDLE h, DWORD level, BYTE *out, DWORD size, DWORD *needed) {
  if (real_query(h, level, out, size, needed)) return TRUE;
  return GetLastError() == ERROR_INVALID_LEVEL && out && memset(out, 0, size);
}

// Wine goes on calling a service running after its process has died.
static typeof(QueryServiceStatusEx) *real_status;
static BOOL service_status(SC_HANDLE h, SC_STATUS_TYPE level, BYTE *out, DWORD size, DWORD *needed) {
  if (!real_status(h, level, out, size, needed)) return FALSE;
  SERVICE_STATUS_PROCESS *status = (void *)out;
  if (status->dwCurrentState == SERVICE_STOPPED || !status->dwProcessId) return TRUE;
  HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, status->dwProcessId);
  if (!process || WaitForSingleObject(process, 0) == WAIT_OBJECT_0) status->dwCurrentState = SERVICE_STOPPED, status->dwProcessId = 0;
  if (process) CloseHandle(process);
  return TRUE;
}

static FARPROC lookup(HMODULE module, const char *name) {
  void *found = GetProcAddress(module, name);
  if (!found || IS_INTRESOURCE(name)) return found;
#define WRAP(export, real, wrapper) if (!strcmp(name, export)) return real = found, (void *)wrapper
  WRAP("NtCreateNamedPipeFile", real_create_pipe, create_pipe);
  WRAP("NtSetInformationFile", real_set_file, set_file);
  WRAP("WSAIoctl", real_ioctl, socket_ioctl);
  WRAP("ChangeServiceConfig2W", real_change, change_service);
  WRAP("QueryServiceConfig2W", real_query, query_service);
  WRAP("QueryServiceStatusEx", real_status, service_status);
  return found;
}

// Go finds all of these through the program's import of GetProcAddress: point that at lookup.
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  BYTE *exe = (BYTE *)GetModuleHandleW(NULL);
  IMAGE_NT_HEADERS *nt = (void *)(exe + ((IMAGE_DOS_HEADER *)exe)->e_lfanew);
  DWORD imports = nt->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress, old;
  void *target = GetProcAddress(GetModuleHandleW(L"kernel32"), "GetProcAddress");
  for (IMAGE_IMPORT_DESCRIPTOR *dll = (void *)(exe + imports); imports && dll->Name; dll++)
    for (void **slot = (void **)(exe + dll->FirstThunk); *slot; slot++)
      if (*slot == target && VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &old)) {
        *slot = lookup;
        VirtualProtect(slot, sizeof *slot, old, &old);
      }
  return TRUE;
}
