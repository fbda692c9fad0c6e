//! Addresses and networks, against the standard library.

use proptest::{collection::vec, prelude::*, sample::select};
use std::{
    net::{IpAddr, Ipv6Addr},
    rc::Rc,
};
use weir_kernels::{
    column::{Column, TextsBuilder},
    key,
    values::{
        ip::Network,
        parse::{Mode, Parser},
        render::render,
    },
};
use weir_spec::{SortOrder, Type};

fn address() -> impl Strategy<Value = IpAddr> {
    let number = prop_oneof![any::<u8>(), select(vec![0, 9, 10, 99, 100, 255])];
    let group = prop_oneof![Just(0), Just(0), Just(0xFFFF), (any::<u16>(), 0..16).prop_map(|(bits, by)| bits >> by)];
    let near_mapped = (0xFFFE_0000_0000u128..0x1_0001_0000_0000).prop_map(|bits| IpAddr::V6(Ipv6Addr::from_bits(bits)));
    prop_oneof![
        3 => prop::array::uniform4(number).prop_map(IpAddr::from),
        3 => prop::array::uniform8(group).prop_map(IpAddr::from),
        1 => near_mapped,
    ]
}

/// Addresses as they are written, and with one character changed, added or left out.
fn text() -> impl Strategy<Value = String> {
    let slip = (address(), 0..40usize, 0..2usize, "[0-9aF.:/ ]?").prop_map(|(address, at, len, new)| {
        let mut text = address.to_string();
        let at = at % text.len();
        text.replace_range(at..at + len, &new);
        text
    });
    prop_oneof![address().prop_map(|address| address.to_string()), slip, "[0-9.]{0,17}", "[01f:]{0,12}(1.2.3.4)?"]
}

fn read(texts: &[String], mode: Mode) -> Column {
    let mut builder = TextsBuilder::default();
    texts.iter().for_each(|text| builder.push(text.as_bytes()));
    Parser::plain(&Type::Ip, mode).column(&builder.finish(), None).0
}

fn column(addresses: &[IpAddr]) -> Column {
    read(&addresses.iter().map(IpAddr::to_string).collect::<Vec<_>>(), Mode::Declared)
}

fn shown(column: &Column) -> Vec<Option<String>> {
    let texts = render(column, &Type::Ip);
    (0..column.rows()).map(|row| (!column.is_null(row)).then(|| texts.str(row).into())).collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn addresses_are_read_and_written_as_std_does(texts in vec(text(), 1..100)) {
        let canonical = |text: &String| Some(text.trim().parse::<IpAddr>().ok()?.to_canonical().to_string());
        prop_assert_eq!(shown(&read(&texts, Mode::Declared)), texts.iter().map(canonical).collect::<Vec<_>>());
        let unchanged = |text: &String| canonical(text).filter(|back| back == text.trim());
        prop_assert_eq!(shown(&read(&texts, Mode::Inferred)), texts.iter().map(unchanged).collect::<Vec<_>>());
    }

    #[test]
    fn their_keys_sort_as_they_do_and_give_them_back(addresses in vec(address(), 2..40), descending: bool) {
        let column = column(&addresses);
        let keys = key::encode([(&column, SortOrder { descending, nulls_first: false })].into_iter(), column.rows());
        for (row, pair) in addresses.windows(2).enumerate() {
            let order = pair[0].to_canonical().cmp(&pair[1].to_canonical());
            prop_assert_eq!(keys.get(row).cmp(keys.get(row + 1)), if descending { order.reverse() } else { order });
        }
        let keys = key::encode_ascending(&[Rc::new(column.clone())], column.rows());
        prop_assert_eq!(shown(&key::decode(&keys.bytes, &keys.spans, &[Type::Ip])[0]), shown(&column));
    }

    #[test]
    fn a_network_holds_the_addresses_that_begin_as_it_does(addresses in vec(address(), 2..40), prefix in 0..=128usize) {
        let bits = |address: &IpAddr| match address.to_canonical() {
            IpAddr::V4(address) => format!("{:032b}", address.to_bits()),
            IpAddr::V6(address) => format!("{:0128b}", address.to_bits()),
        };
        let (first, column) = (bits(&addresses[0]), column(&addresses));
        let prefix = prefix % (first.len() + 1);
        let network = Network::parse(format!("{}/{prefix}", addresses[0].to_canonical()).as_bytes()).unwrap();
        for (address, &number) in addresses.iter().zip(column.as_slice()) {
            let is_inside = bits(address).len() == first.len() && bits(address).starts_with(&first[..prefix]);
            prop_assert_eq!(network.contains(number), is_inside, "{}", address);
        }
    }
}
