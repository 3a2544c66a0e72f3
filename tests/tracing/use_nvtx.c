/* A program that knows only NVIDIA's NVTX headers. It prints the levels that NVTX returns. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <unistd.h>

#define MESSAGE(type, member, value)                                            \
	(&(nvtxEventAttributes_t){ NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, \
				   .messageType = (type), .message.member = (value) })

int main(void)
{
	nvtxNameOsThreadA((uint32_t)gettid(), "loader");
	nvtxNameOsThreadA((uint32_t)gettid() + 1, "another");
	nvtxDomainHandle_t domain = nvtxDomainCreateA("net");
	nvtxStringHandle_t known = nvtxDomainRegisterStringW(domain, L"known");

	printf("%d", nvtxRangePushA("outer"));
	printf(" %d", nvtxDomainRangePushEx(
			      domain, MESSAGE(NVTX_MESSAGE_TYPE_REGISTERED, registered, known)));
	printf(" %d", nvtxRangePushW(L"\u00e9\u20ac\U0001f600"));
	printf(" %d", nvtxRangePop());
	printf(" %d", nvtxRangePop());
	printf(" %d", nvtxDomainRangePop(nvtxDomainCreateW(L"net")));
	printf(" %d\n", nvtxRangePop());

	nvtxRangeId_t first = nvtxRangeStartA("first");
	nvtxRangeId_t second = nvtxDomainRangeStartEx(
		domain, MESSAGE(NVTX_MESSAGE_TYPE_UNICODE, unicode, L"second"));
	nvtxRangeEnd(first);
	nvtxDomainRangeEnd(domain, second);
	nvtxMarkA("mark");
	nvtxMarkEx(MESSAGE(NVTX_MESSAGE_UNKNOWN, ascii, "not a message"));
	nvtxDomainMarkEx(domain, MESSAGE(NVTX_MESSAGE_TYPE_ASCII, ascii, "mark"));
	nvtxDomainDestroy(domain);
	return 0;
}
