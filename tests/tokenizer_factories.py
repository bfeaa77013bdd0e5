"""Tiny tokenizers of each encoder family's real kind, built without a download."""

import string

import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

WORDS = "bank money cash cheque cow farm eat grass ice cream milk where are they what is a the at found of to and"
BERT_SPECIAL_TOKENS = ("[CLS]", "[PAD]", "[SEP]", "[UNK]")
ROBERTA_SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")


def create_tokenizer(family, extra_words=()):
    """Each of `WORDS` and `extra_words` is one token after a space. Other words are split into characters."""
    words = [*WORDS.split(), *extra_words]
    if family == "roberta":
        vocabulary, merges = create_bpe_vocabulary(ROBERTA_SPECIAL_TOKENS, words)
        return transformers.RobertaTokenizer(vocab=vocabulary, merges=merges)
    if family == "modernbert":
        # Unlike RoBERTa's, its offsets include a token's leading space.
        tokenizer = Tokenizer(models.BPE(*create_bpe_vocabulary(BERT_SPECIAL_TOKENS, words)))
        tokenizer.normalizer, tokenizer.decoder = normalizers.NFC(), decoders.ByteLevel()
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        return add_bert_template(tokenizer)
    if family == "xlm-roberta":
        return transformers.XLMRobertaTokenizer(vocab=create_unigram_vocabulary(ROBERTA_SPECIAL_TOKENS, words))
    if family == "deberta-v2":
        special_tokens = ("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")
        return transformers.DebertaV2Tokenizer(vocab=create_unigram_vocabulary(special_tokens, words))
    if family == "albert":
        special_tokens = ("<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]")
        return transformers.AlbertTokenizer(vocab=create_unigram_vocabulary(special_tokens, words))
    characters = [*string.ascii_lowercase, *string.digits, *string.punctuation]
    pieces = [*BERT_SPECIAL_TOKENS, *characters, *(f"##{character}" for character in characters), *words]
    tokenizer = Tokenizer(models.WordPiece(index_pieces(pieces), unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    return add_bert_template(tokenizer)


def index_pieces(pieces):
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}


def create_bpe_vocabulary(special_tokens, words):
    """Return a byte-level vocabulary and its merges, which extend a leading space ("Ġ") by one character each."""
    merges = dict.fromkeys(
        (f"Ġ{word[:index]}", word[index]) for word in (*words, *string.ascii_letters) for index in range(len(word))
    )
    pieces = [*special_tokens, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    return index_pieces(pieces), list(merges)


def create_unigram_vocabulary(special_tokens, words):
    """As in a real SentencePiece model, the special tokens are pieces with the highest score."""
    characters = string.ascii_letters + string.digits + string.punctuation
    pieces = dict.fromkeys(["▁", *characters, *(f"▁{word}" for word in (*words, *string.ascii_letters))])
    return [*((token, 0.0) for token in special_tokens), *((piece, -5.0) for piece in pieces)]


def add_bert_template(tokenizer):
    template_tokens = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", template_tokens
    )
    names = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), BERT_SPECIAL_TOKENS, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)
