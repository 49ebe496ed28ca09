#include "matcher/transfer/save_routes.h"

#include <errno.h>
#include <openssl/evp.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "matcher/transfer/exchange.h"
#include "model/manifest/persistence.h"

struct receiving {
    struct save_upload upload;
    struct save_bytes bytes;
    enum save_upload_result result;
};

struct sending {
    struct save_bytes bytes;
    bool caller_checks;
};

char *save_blob_name(const struct id *blob)
{
    return string_format(SAVES_FOLDER "/%s", blob->text);
}

static EVP_MD_CTX *digest_new(void)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    if (digest == NULL || EVP_DigestInit_ex(digest, EVP_sha256(), NULL) != 1)
        abort();
    return digest;
}

static void digest_release(EVP_MD_CTX **digest)
{
    EVP_MD_CTX_free(*digest);
}

#define auto_digest __attribute__((cleanup(digest_release)))

static void digest_finish(EVP_MD_CTX *digest, char text[SHA256_TEXT_LENGTH + 1])
{
    unsigned char bytes[SHA256_TEXT_LENGTH / 2];
    EVP_DigestFinal_ex(digest, bytes, NULL);
    hex_encode(text, bytes, sizeof(bytes));
}

static bool receive(struct exchange *exchange, void *context, struct error *err)
{
    struct receiving *receiving = context;
    struct save_bytes *bytes = &receiving->bytes;
    auto_close int fd = blobs_open_scratch(exchange_blobs(exchange), err);
    if (fd < 0)
        return false;

    auto_digest EVP_MD_CTX *digest = digest_new();
    auto_buffer struct buffer piece = {0};
    for (bool is_whole = false; !is_whole; buffer_truncate(&piece, 0)) {
        if (!exchange_read(exchange, &piece, &is_whole, err))
            return false;
        bytes->size_bytes += piece.length;
        if (bytes->size_bytes > receiving->upload.max_bytes) {
            receiving->result = SAVE_UPLOAD_TOO_LARGE;
            return true;
        }
        EVP_DigestUpdate(digest, piece.data, piece.length);
        if (!fd_write_all(fd, piece.data, piece.length))
            return error_errno(err, "store the save");
    }

    digest_finish(digest, bytes->sha256);
    const char *expected = receiving->upload.expected_sha256;
    if (expected != NULL && strcasecmp(expected, bytes->sha256) != 0) {
        receiving->result = SAVE_UPLOAD_MISMATCH;
        return true;
    }
    auto_free char *name = save_blob_name(&bytes->blob);
    return blobs_put_file(exchange_blobs(exchange), name, fd, bytes->size_bytes, err);
}

static void conclude_receiving(struct http_request *request, void *context)
{
    const struct receiving *receiving = context;
    receiving->upload.on_done(request == NULL ? SAVE_UPLOAD_ANSWERED : receiving->result,
                              &receiving->bytes, receiving->upload.context);
}

void transfer_put_save(struct transfers *transfers, struct http_request *request,
                       const struct save_upload *upload)
{
    static const struct exchange_route route = {LANE_SAVE_PUT, SAVE_MAX_BYTES, receive,
                                                conclude_receiving};
    struct receiving *receiving = memory_new(sizeof(*receiving));
    *receiving = (struct receiving){.upload = *upload, .bytes.blob = id_random()};
    exchange_start_take(transfers, request, &route, receiving);
}

static bool fail_damaged(struct exchange *exchange, const char *how, struct error *err)
{
    exchange_set_not_found(exchange, "save_damaged");
    return error_set(err,
                     "the stored save is damaged: %s; `lodge save restore` can go back to an "
                     "earlier version",
                     how);
}

static bool send_blob(struct exchange *exchange, void *context, struct error *err)
{
    const struct sending *sending = context;
    const struct save_bytes *bytes = &sending->bytes;
    auto_free char *name = save_blob_name(&bytes->blob);
    auto_digest EVP_MD_CTX *digest = digest_new();
    auto_buffer struct buffer piece = {0};
    for (uint64_t offset = 0;;) {
        if (!blobs_read(exchange_blobs(exchange), name, offset, BLOB_PIECE_BYTES, &piece, err))
            return err->number == ENOENT ? fail_damaged(exchange, "it is missing", err) : false;
        if (!sending->caller_checks)
            EVP_DigestUpdate(digest, piece.data, piece.length);
        offset += piece.length;
        if (piece.length == 0 || offset >= bytes->size_bytes)
            break;
        if (!exchange_write(exchange, &piece, err))
            return false;
    }

    char sha256[SHA256_TEXT_LENGTH + 1];
    digest_finish(digest, sha256);
    return sending->caller_checks || text_equal(sha256, bytes->sha256)
               ? exchange_write(exchange, &piece, err)
               : fail_damaged(exchange, "it does not match its checksum", err);
}

void transfer_get_save(struct transfers *transfers, struct http_request *request,
                       const struct save_bytes *bytes, bool caller_checks)
{
    static const struct exchange_route route = {LANE_SAVE_GET, 0, send_blob};
    struct sending *sending = memory_new(sizeof(*sending));
    *sending = (struct sending){*bytes, caller_checks};
    exchange_start_take(transfers, request, &route, sending);
}
