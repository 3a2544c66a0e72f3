/* An injection that does nothing, to show what the driver charges for having any. */

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
	return 1;
}
