#include "files/oci/import.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "files/oci/documents.h"
#include "files/oci/layer_reader.h"

#define TOOLS_MANIFEST IMPORT_FOLDER "/manifest.json"
#define TOOLS_MARKER IMPORT_FOLDER "/version"
#define UNFINISHED_LAYER "layer.tar"

static bool decompress(int layout_fd, struct layer_reader *reader, struct image_blob *plain,
                       struct error *err)
{
    auto_close int fd = openat(layout_fd, UNFINISHED_LAYER,
                               O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, LAYOUT_FILE_MODE);
    auto_digester struct digester digester = {0};
    const void *bytes;
    ssize_t length;
    while ((length = layer_reader_next(reader, &bytes, err)) > 0) {
        if (fd < 0 || !fd_write_all(fd, bytes, (size_t)length))
            return error_errno(err, "write it");
        digester_add(&digester, bytes, (size_t)length);
    }
    *plain =
        (struct image_blob){MEDIA_TYPE_PLAIN_LAYER, digester_end(&digester), reader->tar_bytes};
    return length == 0 && (renameat(layout_fd, UNFINISHED_LAYER, layout_fd,
                                    digest_path(&plain->digest).text) == 0 ||
                           error_errno(err, "write it"));
}

static bool make_plain(int layout_fd, const struct image_blob *layer, struct image_blob *plain,
                       const atomic_bool *cancelled, struct error *err)
{
    auto_layer_reader struct layer_reader reader;
    if (!layer_reader_init(&reader, layout_fd, layer, cancelled, err))
        return false;
    *plain = (struct image_blob){MEDIA_TYPE_PLAIN_LAYER, layer->digest, reader.stored_bytes};
    return reader.decompressor == NULL || decompress(layout_fd, &reader, plain, err);
}

static bool rewrite(int layout_fd, const struct image *image, const char *origin,
                    const atomic_bool *cancelled, struct error *err)
{
    struct image_blob plain[IMAGE_MAX_LAYERS];
    for (size_t i = 0; i < image->layer_count; i++) {
        if (!make_plain(layout_fd, &image->layers[i], &plain[i], cancelled, err))
            return error_wrap(err, "layer %zu of the image", i + 1);
    }
    struct image_blob config = {MEDIA_TYPE_CONFIG, image->config.digest, image->config.size_bytes};
    auto_buffer struct buffer manifest = {0};
    document_write_manifest(&manifest, &config, plain, image->layer_count);

    /* Only now, as an image may list a layer twice. */
    for (size_t i = 0; i < image->layer_count; i++) {
        if (!digest_equal(&image->layers[i].digest, &plain[i].digest))
            unlinkat(layout_fd, digest_path(&image->layers[i].digest).text, 0);
    }
    unlinkat(layout_fd, digest_path(&image->manifest.digest).text, 0);
    return document_put_manifest(layout_fd, &manifest, origin, err);
}

bool image_import(const char *layout_path, const char *origin, const atomic_bool *cancelled,
                  struct error *err)
{
    auto_close int fd = open(layout_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open %s", layout_path);
    auto_buffer struct buffer manifest = {0};
    auto_image struct image image = {0};
    if (!file_read(&manifest, fd, TOOLS_MANIFEST, IMAGE_JSON_MAX_BYTES, err) ||
        !document_put_manifest(fd, &manifest, NULL, err) || !image_read(&image, layout_path, err) ||
        !image_check_platform(&image, image_native_architecture(), err))
        return false;
    unlinkat(fd, TOOLS_MANIFEST, 0);
    unlinkat(fd, TOOLS_MARKER, 0);
    return rewrite(fd, &image, origin, cancelled, err);
}
