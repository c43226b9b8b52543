"""Documents that reach the rare rules of `assign`. Each function gives a list of texts."""

import texts


def address():
    return ["\n\n".join(texts.addresses()[-40])]


def layouts():
    return texts.layouts()[:5]


def long():
    return texts.layouts()[:5]


def repeats():
    return texts.layouts()[:5]


def words():
    return texts.layouts()[:5]


def short():
    return texts.layouts()[:5]


def sentences():
    return texts.layouts()[:5]
