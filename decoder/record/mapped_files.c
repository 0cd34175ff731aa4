#include "decoder/record/mapped_files.h"

#include "format/block.h"
#include "format/shared_memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPIES_SIZE_MAX    (UINT64_C(512) << 20)
#define SPARE_DESCRIPTORS  128
#define SOCKET_BUFFER_SIZE (4 << 20)

struct file_key {
    uint64_t build_id_or_path, size, modified;
};

static struct file_key key_of(const struct module_record *module, struct bytes build_id,
                              struct bytes path)
{
    if (build_id.size)
        return (struct file_key){block_checksum(build_id), 0, 0};
    return (struct file_key){block_checksum(path), module->file_size, module->file_modified};
}

/* Package managers replace such a file and never write into it, and nobody unmounts /usr. */
static bool is_system_file(const struct module_record *module, const struct stat *file)
{
    struct stat usr;
    const char *path = (const char *)module->path.data;
    return module->path.size > strlen("/usr/") && !stat("/usr", &usr) &&
           usr.st_dev == file->st_dev && (!strncmp(path, "/usr/", 5) || !strncmp(path, "/lib", 4));
}

/*
 * Copies the file into a memfd. Holding its descriptor instead would keep the command from
 * unmounting it, and would not protect it from being overwritten by cp.
 */
static int copy_of(int file, const struct stat *status)
{
    int copy = memfd_create("binary", MFD_CLOEXEC);
    off_t offset = 0;
    while (copy >= 0 && offset < status->st_size &&
           sendfile(copy, file, &offset, status->st_size - offset) > 0)
        continue;
    /* With no build id, the time is part of what identifies it. */
    if (offset == status->st_size &&
        !futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}))
        return copy;
    if (copy >= 0)
        close(copy);
    return -1;
}

static bool has_room_for(int descriptor)
{
    struct rlimit limit;
    return !getrlimit(RLIMIT_NOFILE, &limit) &&
           (rlim_t)descriptor + SPARE_DESCRIPTORS < limit.rlim_cur;
}

/* Takes over the descriptor. */
static void keep(struct mapped_files *files, const struct module_record *module, int file)
{
    struct file_key key = key_of(module, module->build_id, module->path);
    struct stat status;
    if (intern_find(&files->index, &key, sizeof key) != INTERN_ABSENT || !has_room_for(file) ||
        fstat(file, &status) || !S_ISREG(status.st_mode)) {
        close(file);
        return;
    }
    bool copies = !is_system_file(module, &status) &&
                  (uint64_t)status.st_size <= COPIES_SIZE_MAX - files->copied_bytes;
    int copy = copies ? copy_of(file, &status) : -1;
    if (copy >= 0) {
        files->copied_bytes += status.st_size;
        close(file);
    }
    intern(&files->index, &key, sizeof key);
    struct mapped_file *kept = ARRAY_EXTEND(&files->kept, 1);
    kept->descriptor = copy >= 0 ? copy : file;
    snprintf(kept->path, sizeof kept->path, "/proc/self/fd/%d", kept->descriptor);
}

/* A message is module records, with a descriptor for each. False at the end. */
static bool receive_message(struct mapped_files *files)
{
    uint8_t payload[BLOCK_MESSAGE_MAX];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(BINARIES_MESSAGE_MAX * sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){payload, sizeof payload},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(files->sockets[0], &message, MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size < 0 && errno == EINTR;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    struct cursor records = cursor_over(bytes_of(payload, size));
    for (size_t i = 0; rights && CMSG_LEN(i * sizeof(int)) < rights->cmsg_len; i++) {
        int file;
        memcpy(&file, CMSG_DATA(rights) + i * sizeof file, sizeof file);
        struct record record;
        struct module_record module;
        if (record_next(&records, &record) && record.type == RECORD_MODULE &&
            record_get_module(&record, &module))
            keep(files, &module, file);
        else
            close(file);
    }
    return true;
}

static void *receive_all(void *files)
{
    while (receive_message(files))
        continue;
    return NULL;
}

int mapped_files_open(struct mapped_files *files)
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, files->sockets))
        return -1;
    setsockopt(files->sockets[1], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER_SIZE}, sizeof(int));
    return files->sockets[1];
}

void mapped_files_start(struct mapped_files *files)
{
    if (!files->sockets[1])
        return;
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    files->receiving = !pthread_create(&files->receiver, NULL, receive_all, files);
}

void mapped_files_stop(struct mapped_files *files)
{
    if (!files->sockets[1])
        return;
    shutdown(files->sockets[1], SHUT_WR);
    if (files->receiving)
        pthread_join(files->receiver, NULL);
    else
        receive_all(files);
    close(files->sockets[0]);
    close(files->sockets[1]);
    files->sockets[1] = 0;
}

const char *mapped_files_path(const struct mapped_files *files,
                              const struct binary_definition *binary)
{
    struct file_key key =
        key_of(&binary->module, binary->build_id, bytes_of_text(binary->path, SIZE_MAX));
    uint32_t number = intern_find(&files->index, &key, sizeof key);
    return number == INTERN_ABSENT ? NULL : files->kept.items[number].path;
}

void mapped_files_free(struct mapped_files *files)
{
    mapped_files_stop(files);
    for (size_t i = 0; i < files->kept.count; i++)
        close(files->kept.items[i].descriptor);
    free(files->kept.items);
    intern_free(&files->index);
}
