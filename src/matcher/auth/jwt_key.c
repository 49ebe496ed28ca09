#include "matcher/auth/jwt_key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>
#include <string.h>

#include "base/base64.h"
#include "base/text.h"

enum {
    RSA_MIN_BITS = 2048,
    RSA_MAX_BITS = 8192,
};

static const struct {
    const char *key_type;
    const char *digest;
    const char *curve;
    size_t half_bytes; /* of an ECDSA signature */
} schemes[] = {
    [JWT_RS256] = {"RSA", "SHA256"},
    [JWT_RS384] = {"RSA", "SHA384"},
    [JWT_RS512] = {"RSA", "SHA512"},
    [JWT_PS256] = {"RSA", "SHA256"},
    [JWT_ES256] = {"EC", "SHA256", "prime256v1", 32},
    [JWT_ES384] = {"EC", "SHA384", "secp384r1", 48},
    [JWT_EDDSA] = {"ED25519"},
    [JWT_HS256] = {"HMAC", "SHA256"},
};

static const unsigned char *bytes_of(const struct buffer *buffer)
{
    return (const unsigned char *)buffer_text(buffer);
}

enum jwt_algorithm jwt_algorithm_named(const char *name)
{
    int index = text_index(jwt_algorithm_names, ARRAY_LENGTH(jwt_algorithm_names), name);
    return index < 0 ? JWT_ANY : (enum jwt_algorithm)index;
}

bool jwt_key_fits(const struct jwt_key *key, enum jwt_algorithm algorithm)
{
    if (algorithm == JWT_ANY || (key->algorithm != JWT_ANY && key->algorithm != algorithm) ||
        !EVP_PKEY_is_a(key->key, schemes[algorithm].key_type))
        return false;
    if (EVP_PKEY_is_a(key->key, "RSA"))
        return EVP_PKEY_get_bits(key->key) >= RSA_MIN_BITS &&
               EVP_PKEY_get_bits(key->key) <= RSA_MAX_BITS;

    char curve[32];
    return schemes[algorithm].curve == NULL ||
           (EVP_PKEY_get_group_name(key->key, curve, sizeof(curve), NULL) == 1 &&
            text_equal(curve, schemes[algorithm].curve));
}

/* OpenSSL's errors are left on the thread, where libcurl would take them for its own. */
static bool keep_if_usable(struct jwt_key *key)
{
    bool is_usable = false;
    for (size_t i = 0; key->key != NULL && i < ARRAY_LENGTH(schemes); i++)
        is_usable |= jwt_key_fits(key, (enum jwt_algorithm)i);
    ERR_clear_error();
    if (!is_usable)
        jwt_key_fini(key);
    return is_usable;
}

/* Appends a member's bytes. Some providers pad them, though the RFC says not to. */
static bool decode_member(struct buffer *bytes, const json_t *jwk, const char *name)
{
    const char *text = json_get_string(jwk, name, "");
    return *text != '\0' && base64url_decode(bytes, text, strcspn(text, "="));
}

static EVP_PKEY *key_from_parameters(const char *type, OSSL_PARAM_BLD *builder)
{
    EVP_PKEY *key = NULL;
    OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    if (parameters != NULL && context != NULL && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(parameters);
    return key;
}

static EVP_PKEY *read_rsa(const json_t *jwk, OSSL_PARAM_BLD *builder)
{
    auto_buffer struct buffer modulus = {0};
    auto_buffer struct buffer exponent = {0};
    if (!decode_member(&modulus, jwk, "n") || !decode_member(&exponent, jwk, "e"))
        return NULL;
    BIGNUM *n = BN_bin2bn(bytes_of(&modulus), (int)modulus.length, NULL);
    BIGNUM *e = BN_bin2bn(bytes_of(&exponent), (int)exponent.length, NULL);
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n);
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e);
    EVP_PKEY *key = key_from_parameters("RSA", builder);
    BN_free(n);
    BN_free(e);
    return key;
}

static EVP_PKEY *read_ec(const json_t *jwk, OSSL_PARAM_BLD *builder)
{
    auto_buffer struct buffer point = {0};
    buffer_append_char(&point, POINT_CONVERSION_UNCOMPRESSED);
    if (!decode_member(&point, jwk, "x") || !decode_member(&point, jwk, "y"))
        return NULL;
    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME,
                                    json_get_string(jwk, "crv", ""), 0);
    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.data, point.length);
    return key_from_parameters("EC", builder);
}

static EVP_PKEY *read_ed25519(const json_t *jwk)
{
    auto_buffer struct buffer x = {0};
    if (!text_equal(json_get_string(jwk, "crv", NULL), "Ed25519") || !decode_member(&x, jwk, "x"))
        return NULL;
    return EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, bytes_of(&x), x.length);
}

/* Never a symmetric key: whoever can read the set could sign with that. */
bool jwt_key_from_jwk(struct jwt_key *key, const json_t *jwk)
{
    const char *type = json_get_string(jwk, "kty", NULL);
    const char *algorithm = json_get_string(jwk, "alg", NULL);
    *key = (struct jwt_key){.algorithm = jwt_algorithm_named(algorithm)};
    if (!text_equal(json_get_string(jwk, "use", "sig"), "sig") ||
        (algorithm != NULL && key->algorithm == JWT_ANY))
        return false;

    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    key->id = string_copy(json_get_string(jwk, "kid", NULL));
    key->key = text_equal(type, "RSA")   ? read_rsa(jwk, builder)
               : text_equal(type, "EC")  ? read_ec(jwk, builder)
               : text_equal(type, "OKP") ? read_ed25519(jwk)
                                         : NULL;
    OSSL_PARAM_BLD_free(builder);
    return keep_if_usable(key);
}

static EVP_PKEY *read_certificate(const unsigned char *der, long length)
{
    X509 *certificate = d2i_X509(NULL, &der, length);
    EVP_PKEY *key = X509_get_pubkey(certificate);
    X509_free(certificate);
    return key;
}

/* A d2i function moves its pointer only when it succeeds. */
bool jwt_key_from_der(struct jwt_key *key, const unsigned char *der, size_t length)
{
    *key = (struct jwt_key){.key = d2i_PUBKEY(NULL, &der, (long)length)};
    if (key->key == NULL)
        key->key = read_certificate(der, (long)length);
    if (key->key == NULL)
        key->key = d2i_PublicKey(EVP_PKEY_RSA, NULL, &der, (long)length);
    return keep_if_usable(key);
}

bool jwt_key_from_secret(struct jwt_key *key, const char *secret)
{
    *key = (struct jwt_key){
        .key = EVP_PKEY_new_raw_private_key_ex(NULL, "HMAC", NULL, (const unsigned char *)secret,
                                               strlen(secret)),
    };
    return keep_if_usable(key);
}

void jwt_key_fini(struct jwt_key *key)
{
    EVP_PKEY_free(key->key);
    free(key->id);
    *key = (struct jwt_key){0};
}

/* A JWT has the two numbers side by side, and OpenSSL wants them in DER. */
static void ecdsa_to_der(struct buffer *der, const struct buffer *signature, size_t half_bytes)
{
    if (signature->length != 2 * half_bytes)
        return;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    ECDSA_SIG_set0(pair, BN_bin2bn(bytes_of(signature), (int)half_bytes, NULL),
                   BN_bin2bn(bytes_of(signature) + half_bytes, (int)half_bytes, NULL));
    unsigned char *bytes = NULL;
    int length = i2d_ECDSA_SIG(pair, &bytes);
    if (length > 0)
        buffer_append(der, bytes, (size_t)length);
    OPENSSL_free(bytes);
    ECDSA_SIG_free(pair);
}

static bool verify_mac(EVP_MD_CTX *context, EVP_PKEY *key, const unsigned char *text, size_t length,
                       const struct buffer *signature)
{
    unsigned char mac[EVP_MAX_MD_SIZE];
    size_t mac_bytes = sizeof(mac);
    const char *digest = schemes[JWT_HS256].digest;
    return EVP_DigestSignInit_ex(context, NULL, digest, NULL, NULL, key, NULL) == 1 &&
           EVP_DigestSign(context, mac, &mac_bytes, text, length) == 1 &&
           mac_bytes == signature->length && CRYPTO_memcmp(mac, signature->data, mac_bytes) == 0;
}

static bool verify_signature(EVP_MD_CTX *context, EVP_PKEY *key, enum jwt_algorithm algorithm,
                             const unsigned char *text, size_t length,
                             const struct buffer *signature)
{
    auto_buffer struct buffer der = {0};
    if (schemes[algorithm].half_bytes != 0) {
        ecdsa_to_der(&der, signature, schemes[algorithm].half_bytes);
        signature = &der;
    }
    EVP_PKEY_CTX *options;
    const char *digest = schemes[algorithm].digest;
    return EVP_DigestVerifyInit_ex(context, &options, digest, NULL, NULL, key, NULL) == 1 &&
           (algorithm != JWT_PS256 ||
            EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1) &&
           EVP_DigestVerify(context, bytes_of(signature), signature->length, text, length) == 1;
}

bool jwt_key_verifies(const struct jwt_key *key, enum jwt_algorithm algorithm, const char *text,
                      size_t length, const struct buffer *signature)
{
    if (!jwt_key_fits(key, algorithm))
        return false;
    const unsigned char *bytes = (const unsigned char *)text;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_genuine =
        algorithm == JWT_HS256
            ? verify_mac(context, key->key, bytes, length, signature)
            : verify_signature(context, key->key, algorithm, bytes, length, signature);
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return is_genuine;
}
