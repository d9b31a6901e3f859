import pytest

from hub.url_options import mysql_options, with_redis_options


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "ssl_cert_reqs=required&ssl_check_hostname=True"),
        ("?ssl_cert_reqs=CERT_REQUIRED", "ssl_cert_reqs=required&ssl_check_hostname=True"),
        ("?ssl_cert_reqs=none", "ssl_cert_reqs=none&ssl_check_hostname=False"),
    ],
)
def test_rediss_verifies_unless_told_not_to(query, expected):
    assert with_redis_options(f"rediss://host/0{query}") == f"rediss://host/0?{expected}"


def test_a_tls_option_on_a_plain_redis_url_is_refused():
    with pytest.raises(ValueError, match="ssl_cert_reqs needs rediss://"):
        with_redis_options("redis://host/0?ssl_cert_reqs=required")


def test_mysql_options_take_dashes_or_underscores():
    options = mysql_options(f"mysql://h/d?ssl-mode=verify_ca&ssl_ca={__file__}&connect_timeout=9")
    assert options == {"ssl_mode": "VERIFY_CA", "ssl": {"ca": __file__}, "connect_timeout": 9}


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("ssl-mode=ON", "ssl-mode.*VERIFY_IDENTITY"),
        ("ssl-mode=", "ssl-mode"),
        ("ssl-ca=/no/such.pem", "ssl-ca: /no/such.pem cannot be read"),
        ("useSSL=true", "unknown option 'useSSL'"),
    ],
)
def test_a_bad_mysql_option_is_named(query, named):
    with pytest.raises(ValueError, match=named):
        mysql_options(f"mysql://h/d?{query}")
