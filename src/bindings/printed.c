#include "bindings/printed.h"

void printed_collect(void *user, const char *text, size_t length)
{
    struct printed *printed = user;
    pthread_mutex_lock(&printed->lock);
    if (!printed->stream)
        printed->stream = open_memstream(&printed->text, &printed->length);
    (void)fwrite(text, 1, length, printed->stream ? printed->stream : stdout);
    printed->waiting = printed->stream != NULL;
    pthread_mutex_unlock(&printed->lock);
}

char *printed_take(struct printed *printed, size_t *length)
{
    *length = 0;
    if (!printed->waiting)
        return NULL;
    pthread_mutex_lock(&printed->lock);
    if (printed->stream)
        (void)fclose(printed->stream);
    char *text = printed->text;
    *length = text ? printed->length : 0;
    printed->stream = NULL;
    printed->text = NULL;
    printed->waiting = false;
    pthread_mutex_unlock(&printed->lock);
    return text;
}
