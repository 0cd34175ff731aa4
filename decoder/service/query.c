#include "decoder/service/query.h"

#include "common/array.h"
#include "format/block.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_SECONDS 5

static const char *default_socket(char path[static PATH_MAX])
{
    const char *named = getenv("PROF_SOCKET"), *runtime = getenv("XDG_RUNTIME_DIR");
    if (named && *named)
        return named;
    if (!runtime || !*runtime)
        return SYSTEM_SOCKET_PATH;
    snprintf(path, PATH_MAX, "%s/" USER_SOCKET_NAME, runtime);
    return access(path, F_OK) && !access(SYSTEM_SOCKET_PATH, F_OK) ? SYSTEM_SOCKET_PATH : path;
}

static bool ask(int connection, const char *path, enum block_type type, struct bytes payload)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address.sun_path, path, strlen(path));

    struct timeval patience = {PATIENCE_SECONDS, 0};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    struct block_header question = {.type = type};
    block_seal(&question, payload);
    struct iovec parts[] = {{&question, sizeof question}, {(void *)payload.data, payload.size}};
    return !connect(connection, (struct sockaddr *)&address, sizeof address) &&
           sendmsg(connection, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL) >
               0;
}

/* The answer's descriptor, or -1 with errno set. */
static int receive_answer(int connection)
{
    struct block_header header;
    int answer;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof answer)];
    struct msghdr message = {
        .msg_iov = &(struct iovec){&header, sizeof header},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) < 0)
        return -1;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (!rights || rights->cmsg_type != SCM_RIGHTS) {
        errno = ECONNRESET;
        return -1;
    }
    memcpy(&answer, CMSG_DATA(rights), sizeof answer);
    return answer;
}

static void explain_failure(const char *path, enum block_type type)
{
    if (errno == ENOENT || errno == ECONNREFUSED)
        warnx("no profd listens on %s; start one, or name its socket with --socket", path);
    else if (errno == EAGAIN)
        warnx("the profd on %s gave no answer in %d seconds", path, PATIENCE_SECONDS);
    else if (errno == ECONNRESET && type == BLOCK_CONTROL)
        warnx("the profd on %s refused the request: it may be older than 0.2; see its log", path);
    else if (errno == EACCES || errno == ECONNRESET || errno == EPIPE)
        warnx("the profd on %s turned this user away; see its --group option and its log", path);
    else
        warn("cannot ask the profd on %s", path);
}

static json_t *query(const char *socket_path, enum block_type type, struct bytes payload)
{
    char buffer[PATH_MAX];
    const char *path = socket_path ? socket_path : default_socket(buffer);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int answer =
        connection >= 0 && ask(connection, path, type, payload) ? receive_answer(connection) : -1;
    if (answer < 0)
        explain_failure(path, type);
    if (connection >= 0)
        close(connection);
    if (answer < 0)
        return NULL;

    FILE *text = allocated(fdopen(answer, "r"));
    json_error_t error;
    json_t *document = json_loadf(text, 0, &error);
    fclose(text);
    if (!document)
        warnx("the answer from %s is not JSON", path);
    return document;
}

json_t *query_status(const char *socket_path)
{
    return query(socket_path, BLOCK_QUERY, bytes_of("", 0));
}

json_t *query_control(const char *socket_path, const struct control_request *request)
{
    static uint8_t payload[BLOCK_MESSAGE_MAX];
    struct writer writer = writer_over(payload, sizeof payload);
    control_request_put(&writer, request);
    return query(socket_path, BLOCK_CONTROL, writer_bytes(&writer));
}
